subroutine fill(c, m, n)
  integer :: c(99, 99)
  k = 0
  do i = m, n
    do j = i + 1, m + 1
      do k = 1, j
        c(i, j) = c(i, j) + k
      end do
    end do
  end do
  print *, k
end
integer :: c(99, 99) = 0
call fill(c, 4, 90)
end
