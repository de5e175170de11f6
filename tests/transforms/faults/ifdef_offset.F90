module m
#ifdef ALT
integer, parameter :: base = 2
#else
integer, parameter :: base = 1
#endif
integer, parameter :: gap = base - 1
end module
use m
integer :: a(1001) = 0
do j = 1, 1000
a(j+gap) = a(j) + 1
end do
print *, a(1000)
end
