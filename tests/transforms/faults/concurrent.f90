subroutine twice(n, a)
  integer :: n, i
  real :: a(n)
  do concurrent (i = 1:n)
    a(i) = 2*a(i)
  end do
end subroutine
real :: a(9) = 1
call twice(9, a)
print *, a
end
