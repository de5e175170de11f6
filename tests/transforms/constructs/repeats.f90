subroutine permute(l, n, at)
integer l(0:30), at(n)
do i = 1, n
do k = 1, 40
l(at(i)) = mod(3*l(at(i)) + i, 101)
end do
end do
end
integer l(0:30)
l=1
call permute(l,5,[3,1,2,9,4])
call permute(l,5,[3,1,2,3,4])
print *,l
end
! holds: repeats == 0)
