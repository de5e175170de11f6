logical, parameter :: extra = .false.
real :: a(99), b(99) = 0
do i = 1, 99
  a(i) = i
  if (extra) then
    t = 2*a(i)
    b(i) = t*t
  end if
end do
print *, a, b
end
! holds: private(t)
! lacks: extra
