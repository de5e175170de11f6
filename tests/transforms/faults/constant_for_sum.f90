subroutine s(a,n,t,u)
integer a(n),t,u
do i=1,n
 t=t+i
 a(i)=i
end do
do i=1,n
 u=u+2
 a(i)=u
end do
end
integer a(9)
call s(a,0,0,0)
k=0; l=0
call s(a,9,k,l)
print *,a,k,l
end
