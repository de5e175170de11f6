subroutine scale(x, n)
  real :: x(n)
  if (n < 1) then
    print *, 'empty'
    return
  end if
  x = 2*x
end
subroutine columns(a, m)
  real :: a(10, 3)
  do j = 1, 3
    call scale(a(1, j), m)
  end do
end
real :: a(30) = 1
call columns(a, 10)
call columns(a, 0)
print *, a
end
! holds: m >= 1)
