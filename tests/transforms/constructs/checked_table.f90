subroutine scale(x, n)
  common /table/ factors(9)
  real :: x(10)
  most = factors(1)
  if (n > most) stop 3
  x(1:n) = x(1:n)*factors(2:n + 1)
end
common /table/ factors(9)
real :: a(10, 30) = 1
call prepare
call columns(a, 7)
print *, a
end
subroutine prepare
  common /table/ factors(9)
  factors = 8
end
subroutine columns(a, m)
  common /table/ factors(9)
  real :: a(10, 30)
  do j = 1, 30
    call scale(a(:, j), m)
  end do
end
! holds: if(int(factors(1), 8) >= m)
