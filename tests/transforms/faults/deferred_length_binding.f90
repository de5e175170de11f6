module m
interface operator(.w.)
module procedure w
end interface
type t
contains
procedure, nopass :: p => w
end type
contains
function w(j)
integer, intent(in) :: j
character(:), allocatable :: w
w = repeat('x', mod(j, 50))
end function
end module
use m
integer a(200000)
class(t), allocatable :: z
allocate(z)
do j = 1, 200000
 a(j) = len(.w. j)
end do
print *, sum(a)
do j = 1, 200000
 a(j) = len(z%p(j))
end do
print *, sum(a)
end
