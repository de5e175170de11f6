module m
integer, target :: x(100001)
contains
function at(k)
integer, pointer :: at(:)
at=>x(k:)
end function
end module
use m
x=0
call go(at(2),at(1),100000)
print *,x(100001)
end
subroutine go(a,b,n)
integer a(n),b(n)
do i=1,n
a(i)=b(i)+1
end do
end subroutine
