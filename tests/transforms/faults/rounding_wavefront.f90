program p
  use ieee_arithmetic
  real :: c(0:200, 0:200)
  c = 1
  call sweep(c, 200)
  print *, c(:, 200)
contains
  subroutine sweep(c, n)
    real :: c(0:n, 0:n)
    !$omp parallel
    !$omp barrier
    !$omp end parallel
    call ieee_set_rounding_mode(ieee_down)
    do j = 1, n
      do i = 1, n
        c(i, j) = (c(i-1, j) + c(i, j-1))/3 + 1./(i + j)
      end do
    end do
    call ieee_set_rounding_mode(ieee_nearest)
  end
end
