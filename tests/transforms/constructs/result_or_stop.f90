! holds: private(side, flux)
! lacks: private(some
subroutine riemann(x, flux, side)
  real x, flux(3)
  integer side, k
  if (x > 500) then
    flux(1) = x; flux(2) = 2*x; flux(3) = 0; side = 1
    return
  end if
  if (x <= 500) then
    do k = 1, 3
      flux(k) = k - x
    end do
    side = -1
    return
  end if
  print *, 'not a number'
  stop 2
end
subroutine partly(x, some)
  real x, some(2)
  if (x < 100) then
    some = x
    return
  end if
  if (x > 0) then
    some(1) = x
    return
  end if
  stop 3
end
program p
  real f(3, 900), g(2, 900), flux(3), some(2)
  integer side, i
  do i = 1, 900
    call riemann(real(i), flux, side)
    f(:, i) = side*flux
  end do
  do i = 1, 900
    call partly(real(i), some)
    g(:, i) = some
  end do
  print *, f, g
end
