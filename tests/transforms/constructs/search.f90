real a(1000), b(1000)
do i = 1, 1000
  a(i) = mod(i*7, 100)
end do
do i = 1, 1000
  b(i) = a(1001-i)
end do
x = -1
k = 0
do i = 1, 1000
  if (abs(b(i)) > x) then
    x = abs(b(i))
    k = i
  end if
end do
print *, x, k
end
! holds: critical
! lacks: parallel do
