! Reductions. Every iteration updates `total` and `largest`, but with one operator each, so each
! thread can keep its own copy and combine them at the end: the loop is fixable.
program reduction
  implicit none
  integer, parameter :: n = 1000
  real :: x(n), total, largest
  integer :: i

  do i = 1, n
    x(i) = real(mod(7 * i, 11))
  end do
  call moments(x, n, total, largest)
  print '(a, f8.1, a, f5.1)', 'Sum:', total, '; largest:', largest
end program reduction

subroutine moments(x, n, total, largest)
  implicit none
  integer, intent(in) :: n
  real, intent(in) :: x(n)
  real, intent(out) :: total, largest
  integer :: i

  total = 0.0
  largest = -huge(largest)
  do i = 1, n
    total = total + x(i)
    largest = max(largest, x(i))
  end do
end subroutine moments
