! What marked Fortran sources call. They are said to be pure, so that any procedure may call them.
module naraview_marks
  implicit none
  integer(8), bind(c) :: naraview_counts(0:1048575)
  interface
    pure subroutine naraview_count(counter, trips) bind(c)
      integer(8), value :: counter, trips
    end subroutine
    pure subroutine naraview_enter(loop) bind(c)
      integer(8), value :: loop
    end subroutine
    pure subroutine naraview_variable(number, address, size, rank) bind(c)
      integer(8), value :: number, size, rank
      !GCC$ ATTRIBUTES NO_ARG_CHECK :: address
      type(*), intent(in), target :: address
    end subroutine
    pure subroutine naraview_axis(lower, upper) bind(c)
      integer(8), value :: lower, upper
    end subroutine
    pure subroutine naraview_declared() bind(c)
    end subroutine
    pure subroutine naraview_iterate(loop, index) bind(c)
      integer(8), value :: loop, index
    end subroutine
    pure subroutine naraview_leave(loop) bind(c)
      integer(8), value :: loop
    end subroutine
  end interface
end module
