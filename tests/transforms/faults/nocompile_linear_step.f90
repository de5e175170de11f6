program p
 integer(8) :: k
 integer :: a(10),n,m
 k=0;n=2000000000
 do i=1,10
  k=k+n+n
  a(i)=k/1000000000
 end do
 print *,k,a(9)
end
