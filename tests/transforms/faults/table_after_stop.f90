integer, allocatable :: rp(:), v(:)
logical bad
bad = command_argument_count() == 0
allocate(v(9))
if (.not. bad) allocate(rp(1001), source=1)
do i = 1, 1000
if (bad) stop
do j = rp(i), rp(i+1) - 1
v(j) = mod(3*v(j) + i, 7)
end do
end do
end
