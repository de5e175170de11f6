#ifndef N
#define N 30
#endif
module m
integer, parameter :: nx = N
integer w(nx, nx)
end module
use m
integer a(40)
do j = 1, 40
w = j
a(j) = w(3, 3)
end do
call s(a)
end
subroutine s(a)
use m
integer, dimension(nx, nx) :: v
integer a(40)
v = a(3)
print *, sum(v)
end
