integer a(-128:127)
integer(1) k
a = 0
do j = 1, 1000
 k = j
 a(k) = mod(a(k)*3 + j, 1001)
end do
print *, a(5)
end
