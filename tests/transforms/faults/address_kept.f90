use iso_c_binding
integer, target :: w(3)
type(c_ptr) r(40)
integer, pointer :: p
integer a(40)
do j=1,40
 w=j
 a(j)=w(1)
 call note(w,r(j))
end do
w=5
call c_f_pointer(r(40),p)
print *,p
contains
subroutine note(x,q)
integer, target :: x(:)
type(c_ptr) q
q=c_loc(x)
end subroutine
end
