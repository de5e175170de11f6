subroutine t(a,n,w)
integer a(n),w(100)
do i=1,n
 w(1)=i; w(2)=i
 a(i)=w(1)+w(2)
end do
end
integer w(60)
w=0
call t(w(10),9,w)
print *,w
end
