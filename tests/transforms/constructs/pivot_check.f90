subroutine solve(r, u, n)
real r(n), u(n)
u(1) = r(1)
do j = 2, n
  pivot = r(j) + 2
  if (pivot == 0) then
    print *, 'singular at', j
    stop
  end if
  u(j) = (r(j) - u(j - 1))/pivot
end do
do j = n - 1, 1, -1
  u(j) = u(j) - u(j + 1)/3
end do
end
subroutine state(mode, p, e)
if (mode == 1) then
  if (p < 0) stop
  e = 2*p
else if (mode == 2) then
  if (e < 0) stop
  p = e/2
end if
end
real a(200, 300), w(200)
a = reshape([(mod(i, 17), i = 1, 60000)], [200, 300])
do k = 1, 300
  call solve(a(1, k), w, 200)
  e = abs(w(1))
  call state(2, p, e)
  a(:, k) = w + p
end do
print *, a(::37, ::41)
end
! holds: private(e, p, w)
