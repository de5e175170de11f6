subroutine tally(bins, keys, n)
  integer bins(*), keys(n)
  do i = 1, n
    bins(keys(i)) = bins(keys(i)) + 1
  end do
end
integer :: keys(20000), bins(7) = 0
keys = [(mod(i, 7) + 1, i = 1, 20000)]
call tally(bins, keys, 20000)
print *, bins
end
! holds: omp atomic
