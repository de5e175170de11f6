program p
 use ieee_arithmetic
 real :: a(10),lo(10),hi(10)
 do i=1,10
  a(i)=3+4*i
 end do
 call ieee_set_rounding_mode(ieee_down)
 do i=1,10
  lo(i)=1/a(i)
 end do
 call ieee_set_rounding_mode(ieee_up)
 do i=1,10
  hi(i)=1/a(i)
 end do
 print *,count(lo<hi)
end
