program planes
  real(8) v(0:20, 0:30, 0:40), weight(20, 30)
  logical timed
  common /timing/ timed, calls
  timed = command_argument_count() > 0
  v = 1
  do k = 1, 40
    if (timed) call tick
    call weigh(weight, k, 30)
    call sweep(v, weight, k, 30)
  end do
  print *, v(20, 30, 40), v(3, 17, 9)
end
subroutine tick
  logical timed
  common /timing/ timed, calls
  calls = calls + 1
end
subroutine weigh(weight, k, n)
  real(8) weight(20, n)
  scale = 1.0/k
  do j = n, 1, -1
    do i = 1, 20
      weight(i, j) = scale + 1.0/(i + j)
    end do
  end do
end
subroutine sweep(v, weight, k, n)
  real(8) v(0:20, 0:30, 0:40), weight(20, n)
  do j = 1, n
    do i = 1, 20
      v(i, j, k) = weight(i, j) + (v(i - 1, j, k) + v(i, j - 1, k) + v(i, j, k - 1))/3
    end do
  end do
end
! holds: if(.not. timed)
! holds: !$omp do schedule(static) ordered
