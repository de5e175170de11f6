real a(1000)
do i=1,1000
a(i)=log(900.-i)
end do
print *,ierrno(),a(4)
end
