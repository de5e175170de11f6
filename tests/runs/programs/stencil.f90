program stencil
  integer, parameter :: n = 400
  integer :: step
  real(8) :: a(n), b(n), t, total
  !$omp parallel do private(t)
  do i = 1, n
    t = i
    a(i) = t * t
  end do
  do step = 1, 5
    !$omp parallel
    !$omp do schedule(static)
    do i = 1, n
      b(i) = a(max(i - 1, 1)) + a(min(i + 1, n))
    end do
    !$omp do
    do i = 1, n
      a(i) = b(i) / 2
    end do
    !$omp end parallel
  end do
  total = 0
  !$omp parallel do reduction(+:total)
  do i = 1, n
    total = total + a(i)
  end do
  print *, total
end
