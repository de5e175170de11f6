module m
 real,allocatable :: w(:)
contains
 subroutine f(i,n,r)
  do k=1,n
   w(k)=i*k
  end do
  r=sum(w(1:n))
 end subroutine
end module
program p
 use m
 real a(1000)
 n=500
 allocate(w(n))
 do i=1,1000
  call f(i,n,a(i))
 end do
 print *,a(999)
end
