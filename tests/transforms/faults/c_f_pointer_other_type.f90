program p
 use iso_c_binding
 real(4),target :: a(21)=0
 integer(4),pointer :: k(:)
 call c_f_pointer(c_loc(a),k,[21])
 do i=2,21
  k(i)=transfer(a(i-1)+1,1)
 end do
 print *,a(21)
end
