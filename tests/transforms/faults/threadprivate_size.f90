module m
 real, allocatable :: s(:)
contains
 subroutine f(x)
  s(1)=x
  x=s(1)*2
 end subroutine
 real function g()
  g=size(s)
 end function
end module
use m
real a(40), b(40)
a=1; b=0; allocate(s(3))
do j=1,40
 call f(a(j))
end do
deallocate(s); allocate(s(7))
do j=1,40
 b(j)=g()
end do
print *,sum(a),sum(b)
end
