module m
integer :: mm
integer l(4,1001)
end module
use m
mm = 5
call k
print *, l(1,1000)
end
subroutine k
use m
do j = 1, 1000
 kk = l(1,j)
 do i = 1, mm
  l(i,j) = kk + 1
 end do
end do
end
