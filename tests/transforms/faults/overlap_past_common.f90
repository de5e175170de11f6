common /c/ l(10), m(1000)
l = 0; m = 0
call k(m, l(10))
print *, m(1000)
end
subroutine k(x, y)
integer x(*), y(*)
do j = 1, 1000
 x(j) = y(j) + 1
end do
end
