! holds: !$omp simd
subroutine step(n, u, v, h, b, un, vn, hn)
  real, dimension(0:n+1, 0:n+1) :: u, v, h, b, un, vn, hn
  do j = 1, n
    do i = 1, n
      un(i, j) = u(i+1, j) - h(i, j-1)
      vn(i, j) = v(i-1, j) + b(i, j)
      hn(i, j) = h(i, j+1) + un(i, j)
    end do
  end do
end
real, dimension(0:41, 0:41) :: u, v, h, b, un = 0, vn = 0, hn = 0
u = reshape([(k, k = 1, 42*42)], [42, 42])
v = 2*u; h = transpose(u); b = 1
call step(40, u, v, h, b, un, vn, hn)
call step(39, un, vn, hn, b, u, v, h)
print *, u, v, h
end
