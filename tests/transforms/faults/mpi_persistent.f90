program p
 integer :: req,ierr,stat(8),buf(1),got(1),a(10)
 buf=0
 call mpi_send_init(buf,1,0,0,0,0,req,ierr)
 do i=1,10
  buf(1)=i*i
  a(i)=buf(1)+1
 end do
 call mpi_start(req,ierr)
 call mpi_recv(got,1,0,0,0,0,stat,ierr)
 print *,got,a(2)
end
