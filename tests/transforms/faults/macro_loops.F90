#define DO_BOX(lo,hi) do k = lo, hi ; do j = 1, n ; do i = 1, n
#define END_BOX end do ; end do ; end do
program p
  implicit none
  integer, parameter :: n = 60
  integer :: i, j, k
  real, save :: q(n,n,n)
  real :: z
  DO_BOX(1, n)
    z = real(i + 2*j - k)
    q(i,j,k) = z*z
  END_BOX
  print *, q(3,4,5), q(n,n,n)
end program
