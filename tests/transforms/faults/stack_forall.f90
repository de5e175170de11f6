real, save :: b(3000000)
real a(10)
do i=1,10
a(i)=i
end do
b=1
forall(i=1:3000000) b(i)=b(3000001-i)
print *,a,b(4)
end
