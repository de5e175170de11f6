subroutine rows(v, first, n, last)
  real(8) v(*)
  integer first(n + 1)
  do i = 1, n
    last = first(i + 1) - 1
    do k = first(i), last
      v(k) = v(k)/2 + i
    end do
  end do
end subroutine
real(8) v(4000)
integer first(1001)
v = 1
first = [(3*i + mod(i, 2), i = 1, 1001)]
call rows(v, first, 1000, last)
print *, sum(v), last
first = [(1 + 900*mod(i, 3), i = 1, 1001)]
call rows(v, first, 1000, last)
print *, sum(v), last
end
! holds: repeats == 0
