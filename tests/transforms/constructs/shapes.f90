integer :: a(500, 2), steps(500) = 0, b(200, 200) = 0
do k = 1, 2
  do i = 1, 500
    a(i, k) = k + i
  end do
end do
do i = 1, 500
  do j = 1, i
    steps(i) = steps(i) + mod(a(j, 2), 3)
  end do
end do
do j = 2, 200
  do i = 1, 200
    b(j, i) = b(j - 1, i) + steps(i)
  end do
end do
print *, steps(26), b(200, 26)
end
! holds: collapse(2)
! holds: schedule(dynamic
! holds: do i = 1, 200
