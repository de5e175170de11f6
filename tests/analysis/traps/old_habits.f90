subroutine through(a, n)
  real :: a(*)
  do i = 1, n  != unknown
    call relay(a(i), 2)
  end do
end

subroutine relay(x, n)
  call fill(x, n)
end

subroutine fill(x, n)
  real :: x(n)
  x = x + n * x
end

subroutine neighbours(b, n)
  common /c/ x(10), y(10)
  common /d/ p, q, r
  real :: b(n)
  do i = 1, 10  != unknown
    call beyond(x, i)
    b(i) = y(1)
  end do
  do i = 1, n  != unknown
    q = b(i)
    call second(p, b(i))
  end do
  q = 0
end

subroutine beyond(x, i)
  real :: x(*)
  x(i + 5) = 1
end

subroutine second(x, s)
  real :: x(3)
  s = x(2)
end

subroutine halves(a, b, z, n)
  real(8) :: a(*), b(*)
  complex(8) :: z(n, n)
  do i = 1, n  != unknown
    call zcopy(1, b, 1, a(i), 1)
  end do
  do i = 1, n  != parallel
    call zdscal(n, b(i), z(1, i), 1)
  end do
end
