module m
contains
function w(j)
integer, intent(in) :: j
character(:), allocatable :: w
w = repeat('x', mod(j, 50))
end function
subroutine s(f)
procedure(w) f
integer a(200000)
do j = 1, 200000
 a(j) = len(f(j))
end do
print *, sum(a)
end subroutine
end module
use m
procedure(w), pointer :: p
integer a(200000)
p => w
call s(w)
do j = 1, 200000
 a(j) = len(p(j))
end do
print *, sum(a)
end
