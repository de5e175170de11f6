subroutine die(m)
character(*) m
print *, m
stop 2
end
real a(1000)
a = 1
do i = 1, 1000
  if (a(i) < 0) call die('negative')
  if (a(i) > 1e9) error stop
  a(i) = sqrt(a(i)+i)
end do
print *, a(1000)
end
! holds: parallel do
