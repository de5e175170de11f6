! A wavefront. Each point needs its neighbours above and to the left, so both loops of `relax`
! are serial. The points of one anti-diagonal do not need each other: `skewed` visits the same
! points diagonal by diagonal, and its inner loop is parallel.
program wavefront
  implicit none
  integer, parameter :: n = 32
  real :: a(n, n), b(n, n)

  a = 0.0
  a(1, :) = 1.0
  b = a
  call relax(a, n)
  call skewed(b, n)
  print '(a, f7.4, a, l2)', 'Far corner:', a(n, n), '; both orders agree:', all(a == b)
end program wavefront

subroutine relax(a, n)
  implicit none
  integer, intent(in) :: n
  real, intent(inout) :: a(n, n)
  integer :: i, j

  do j = 2, n
    do i = 2, n
      a(i, j) = 0.5 * (a(i - 1, j) + a(i, j - 1))
    end do
  end do
end subroutine relax

subroutine skewed(a, n)
  implicit none
  integer, intent(in) :: n
  real, intent(inout) :: a(n, n)
  integer :: diagonal, i

  do diagonal = 4, 2 * n
    do i = max(2, diagonal - n), min(n, diagonal - 2)
      a(i, diagonal - i) = 0.5 * (a(i - 1, diagonal - i) + a(i, diagonal - i - 1))
    end do
  end do
end subroutine skewed
