real :: a(90, 90)
a = reshape([(mod(i*i, 31), i = 1, 8100)], [90, 90])
do j = 2, 89
  do i = 2, 89
    a(i, j) = (a(i - 1, j) + a(i + 1, j - 1) + a(i, j + 1))/3
  end do
end do
print *, a(89, :)
end
! holds: j_front
