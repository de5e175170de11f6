real, save :: a(400, 400), b(400, 400), c(400, 400)
a = reshape([(mod(k, 7)/3., k = 1, 400)], [400, 400], [1.5, 2.5, 0.1])
b = 1/a(3, 1) + a
do j = 1, 400
  do i = 1, 400
    c(i, j) = 0  ! its own loop
    do k = 1, 400
      c(i, j) = c(i, j) + a(i, k)*b(k, j)
    end do
    c(i, j) = c(i, j)/2
  end do
end do
print *, c(:, 7)
end
! holds:   do k = 1, 400
