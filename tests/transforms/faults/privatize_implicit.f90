subroutine s(a,n)
 real a(n)
 do j=1,n
  t=a(j)*2
  if(j==1) total=0
  total=total+t
 end do
 print *,total
end
program p
 real :: a(5)=1
 call s(a,5)
end
