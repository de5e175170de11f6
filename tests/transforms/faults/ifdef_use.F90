module m1
contains
integer function f(j)
f = j
end function
end module
module m2
contains
integer function f(j)
integer :: n = 0
n = n + 1
f = mod(n, 2)*1000 + n - j
end function
end module
module m
#ifdef ALT
use m2
#else
use m1
#endif
end module
use m
integer a(100000)
do j = 1, 100000
a(j) = f(j)
end do
print *, maxval(a), a(99999)
end
