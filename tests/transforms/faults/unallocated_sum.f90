subroutine s(a,n,w)
integer a(n),w
integer, allocatable :: h(:)
if (w>0) then
allocate(h(0:2)); h=0
end if
do i=1,n
 a(i)=i
 if (w>0) h(mod(i,3))=h(mod(i,3))+i
end do
if (w>0) print *,h
end
integer a(9)
call s(a,9,0)
call s(a,9,1)
print *,a
end
