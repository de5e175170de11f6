module m
type t
contains
procedure, nopass :: go
end type
contains
subroutine go(a,b,n)
integer a(n),b(n)
do i=1,n
a(i)=b(i)+1
end do
end subroutine
end module
use m
class(t), allocatable :: o
integer x(100001)
allocate(o); x=0
call o%go(x(2),x(1),100000)
print *,x(100001)
end
