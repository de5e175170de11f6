module m
 real,pointer :: p(:),q(:)
contains
 subroutine setup
  allocate(p(21)); p=0; q=>p(2:21)
 end subroutine
 subroutine add1(a,b,n)
  real a(n),b(n)
  do i=1,n
   a(i)=b(i)+1
  end do
 end subroutine
end module
program t
 use m
 call setup
 call add1(q,p,20)
 print *,p(21)
end
