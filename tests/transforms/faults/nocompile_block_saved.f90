program p
 integer a(10)
 do i=1,10
  block
   integer :: c=0
   c=c+1
   a(i)=c
  end block
 end do
 print *,a(9)
end
