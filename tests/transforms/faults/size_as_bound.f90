program main
  integer :: a(9)
  call fill(a)
  print *, a
contains
  subroutine fill(b)
    integer :: b(:), i
    do i = 1, size(b)
      b(i) = i
    end do
  end subroutine
end program
