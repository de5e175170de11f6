program p
 real(8),save :: u(1200,1200)
 do j=1,1200
  u(:,j)=j
 end do
 u(2:1199,2:1199)=0.5d0*(u(1:1198,2:1199)+u(3:1200,2:1199))
 print *,u(5,5)
end
