real, save :: x(1500, 1500)
integer a(40)
do j = 1, 40
 a(j) = j
end do
print *, sum(matmul(x(:, 1:1), x(1:1, :)))
end
