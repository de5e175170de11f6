subroutine s(a,b,k,n)
integer a(100),b(100),k(100)
real r(20)
r=5
do i=1,n
 if (b(i)>2) then
  r(k(i))=0.0
 else
  r(k(i))=-0.0
 end if
end do
print *,r
end
integer a(100),b(100),k(100)
a=0; b=[(mod(i*7,5),i=1,100)]; k=[(mod(i*i,17)+1,i=1,100)]
call s(a,b,k,100)
print *,a,b
end
