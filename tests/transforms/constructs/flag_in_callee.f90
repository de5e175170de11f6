module timing
  logical :: timed
  integer :: ticks = 0
contains
  subroutine tick
    if (timed) ticks = mod(3*ticks + 1, 1000)
  end subroutine
  subroutine fill(a)
    integer :: a(9999)
    do i = 1, 9999
      call tick
      a(i) = i
    end do
  end subroutine
end module
use timing
integer :: a(9999)
timed = .false.
call fill(a)
timed = .true.
call fill(a)
print *, sum(a), ticks
end
! holds: if(.not. timed)
