integer l(4,1001)
data mm/5/, l/4004*0/
do j = 1, 1000
 kk = l(1,j)
 do i = 1, mm
  l(i,j) = kk + 1
 end do
end do
print *, l(1,1000)
end
