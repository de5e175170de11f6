integer(8) s
character(20) t
t='2000000000'
read(t,*) n
s=0
do i=-n,n-100000000,100000000
s=s+i/1000+1
end do
print *,s
end
