integer a(4,50000),n
a=0
call go(a,4,5,50000)
print *,a(1,50000)
end
subroutine go(a,ld,m,n)
integer a(ld,n)
do j=1,n-1
k=a(1,j)
do i=1,m
a(i,j)=k+1
end do
end do
end
