! A five-point stencil (Jacobi's method). A sweep reads one array and writes another, so its
! j and i loops are parallel. Each sweep needs the one before it, so the sweep loop is serial.
program stencil
  implicit none
  integer, parameter :: n = 64
  real :: u(n, n), next(n, n)

  u = 0.0
  u(1, :) = 1.0
  call smooth(u, next, n, 200)
  print '(a, f7.4)', 'Temperature near the hot edge:', u(4, n / 2)
end program stencil

subroutine smooth(u, next, n, sweeps)
  implicit none
  integer, intent(in) :: n, sweeps
  real, intent(inout) :: u(n, n), next(n, n)
  integer :: sweep, i, j

  do sweep = 1, sweeps
    do j = 2, n - 1
      do i = 2, n - 1
        next(i, j) = 0.25 * (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1))
      end do
    end do
    u(2:n - 1, 2:n - 1) = next(2:n - 1, 2:n - 1)
  end do
end subroutine smooth
