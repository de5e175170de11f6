module m
 integer, parameter :: n=40
 integer a(0:n+1,0:n+1,0:n+1)
contains
 subroutine s(k,t)
  integer, value :: t
  do j=1,n
   do i=1,n
    a(i,j,k)=mod(a(i,j-1,k)+a(i,j,k-1)+a(i-1,j,k)+t+1,1001)
   end do
  end do
 end subroutine
end module
use m
do k=1,n
 call s(k,a(1,n,k-1))
end do
print *,sum(a)
end
