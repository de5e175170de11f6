subroutine clear(n)
  common /work/ w(9)
  do i = 1, n
    w(i) = 0
  end do
end
subroutine solve(a, n)
  common /work/ w(9)
  real :: a(999)
  do k = 1, 999
    call clear(n)
    w(2) = w(2) + k
    a(k) = w(2)
  end do
end
real :: a(999)
call solve(a, 5)
call solve(a, 1)
print *, a(1), a(999)
end
! holds: if(n >= 2)
! holds: w = w_last
! lacks: allocate
