subroutine wrap(p, nx, nh)
  real p(1 - nh:nx + nh, 50)
  do k = 0, nh - 1
    p(-k, :) = p(nx - k, :) + 1
    p(nx + 1 + k, :) = p(1 + k, :) + 2
  end do
end subroutine
subroutine shift(p, n, k)
  real p(*)
  do i = 1, n
    p(i + k) = p(i) + 1
  end do
end subroutine
real p(40000)
do nx = 3, 303, 100
  p = [(mod(i, 97), i = 1, 40000)]
  call wrap(p, nx, 200)
  call shift(p, 900, nx)
  print *, sum(dble(p))
end do
end
! holds: if(nx >= nh)
! lacks: k >= n
