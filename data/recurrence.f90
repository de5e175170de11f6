! Recurrences. Solving a tridiagonal system, each row needs the row that was just finished.
! No remedy removes such a flow dependence: both loops are serial, and need another algorithm.
program recurrence
  implicit none
  integer, parameter :: n = 9
  real :: diagonal(n), x(n)

  diagonal = 2.0
  x = 2.0
  call tridiagonal(diagonal, x, n)
  print '(a, f7.3)', 'Deflection in the middle:', x(5)
end program recurrence

! The entries beside the diagonal are all -1. On entry, x is the right-hand side.
subroutine tridiagonal(diagonal, x, n)
  implicit none
  integer, intent(in) :: n
  real, intent(inout) :: diagonal(n), x(n)
  integer :: i

  do i = 2, n
    diagonal(i) = diagonal(i) - 1.0 / diagonal(i - 1)
    x(i) = x(i) + x(i - 1) / diagonal(i - 1)
  end do
  x(n) = x(n) / diagonal(n)
  do i = n - 1, 1, -1
    x(i) = (x(i) + x(i + 1)) / diagonal(i)
  end do
end subroutine tridiagonal
