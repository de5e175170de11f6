integer l(4,1001)
l = 0
n = 4 + command_argument_count()
call k(l, n, n+1)
print *, l(1,1000)
end
subroutine k(l, ld, mm)
integer l(ld, *)
do j = 1, 1000
 kk = l(1,j)
 do i = 1, mm
  l(i,j) = kk + 1
 end do
end do
end
