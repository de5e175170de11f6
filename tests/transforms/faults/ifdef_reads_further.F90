#ifndef M
#define M 10
#endif
integer w(100),a(50)
w=0
do j=1,50
 do i=1,10
  w(i)=j
 end do
 a(j)=w(M)
 w(M)=j
end do
print *,a
end
