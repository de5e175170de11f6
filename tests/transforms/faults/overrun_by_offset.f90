subroutine s(a,lda,m,n)
integer a(lda,*)
do j=1,n
 do i=1,m
  a(i,j)=a(i,j)*2+j
 end do
end do
end
integer a(100)
a=1
k=command_argument_count()
call s(a,2+k,5+k,20)
print *,a
end
