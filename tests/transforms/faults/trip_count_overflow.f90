program p
 integer(8) :: s
 integer(1) :: b
 integer :: t(-100:100)
 s=0;t=0
 do i=-2000000000,2000000000,100000000
  s=s+i/1000+1
 end do
 do b=-100,100
  t(b)=1
 end do
 print *,s,sum(t)
end
