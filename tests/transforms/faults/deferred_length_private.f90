program p
 integer,parameter :: n=1000000
 character(12),save :: o(n)
 character(:),allocatable :: key
 character(6) :: w(0:2)=['a     ','bcd   ','efghij']
 do i=1,n
  key=trim(w(mod(i,3)))
  o(i)=key//'.dat'
 end do
 k=0
 do i=1,n
  if(o(i)/=trim(w(mod(i,3)))//'.dat') k=k+1
 end do
 print *,k
end
