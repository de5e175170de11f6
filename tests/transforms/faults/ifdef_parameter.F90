#ifndef LEVEL
#define LEVEL 0
#endif
module m
integer, parameter :: level0 = LEVEL
logical, parameter :: debug = level0 > 0
integer :: n = 0
contains
integer function f(j)
if (debug) n = mod(3*n + j, 1001)
f = j + n
end function
end module
use m
integer :: a(1001) = 0
do j = 1, 1000
a(j) = f(j)
end do
print *, a(1000)
end
