program p
 call s
end
subroutine s
 integer,parameter :: shp(2)=[1300,1200]
 real(8) :: u(shp(1),shp(2))
 do j=1,1200
  u(:,j)=j
 end do
 print *,u(3,3)
end
