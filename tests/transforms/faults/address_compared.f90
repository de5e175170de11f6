integer, target :: w(3)
integer, pointer :: p(:)
integer a(40)
p=>w
do j=1,40
 w=j
 a(j)=w(1)+merge(1,0,associated(p,w))
end do
print *,a
end
