integer :: c(9, 3) = 0
do j = 1, 3
  do i = 1, 9
    if (i > 9) exit
    c(i, j) = i + j
  end do
end do
print *, c
end
