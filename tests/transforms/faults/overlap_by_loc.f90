integer(8) off
integer l(1001), b(1)
l = 0
off = (loc(l) - loc(b))/4
do j = 1, 1000
 l(j+1) = b(off + j) + 1
end do
print *, l(1001)
end
