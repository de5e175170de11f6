module m2
  implicit none
  type t
    integer :: n
    real, allocatable :: y(:)
  end type
contains
  subroutine fill(s)
    class(t), intent(inout) :: s
    integer :: i
    do i = 1, s%n
      s%y(i) = sqrt(real(i))
    end do
  end subroutine
end module
use m2
type(t) :: s
s%n = 9
allocate(s%y(9))
call fill(s)
print *, s%y
end
