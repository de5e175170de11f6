! A callee's own pointer stands for its target.
module named
  type block
    real, allocatable :: u(:), weights(:)
  end type
  type(block), target :: blocks(100)
  real, target :: a(100, 100), t(100), x(300)
  integer, target :: shift(100)
contains
  subroutine scale(b, y)
    type(block), target :: b
    real :: y(100)
    real, pointer :: w(:)
    w => b%weights
    y = y*w(1:100)
  end subroutine

  subroutine clear(b)
    type(block), target :: b
    real, pointer :: u(:)
    u => b%u
    u = 0
  end subroutine

  subroutine copy_column(from, to)
    integer :: from, to
    real, pointer :: p(:), q(:)
    p => a(:, from)
    q => a(:, to)
    q = p
  end subroutine

  subroutine scatter(k)
    integer, pointer :: p
    p => shift(k)
    x(p + k) = k
  end subroutine

  subroutine fill(y, k)
    real :: y(:)
    y = k
  end subroutine

  subroutine by_a_callee(k)
    real, pointer :: p(:)
    p => t
    call fill(p, k)
  end subroutine

  subroutine by_a_second_pointer(k)
    real, pointer :: p(:), q(:)
    p => t
    q => p
    q = k
  end subroutine

  subroutine by_an_associate_name(k)
    real, pointer :: p(:)
    p => t
    associate (z => p)
      z = k
    end associate
  end subroutine

  subroutine by_an_internal_routine(k)
    real, pointer :: p(:)
    p => t
    call inner
  contains
    subroutine inner
      p = k
    end subroutine
  end subroutine

  subroutine loops
    do k = 1, 100  != parallel
      call scale(blocks(1), a(:, k))
    end do
    do k = 1, 100  != parallel
      call clear(blocks(k))
    end do
    do k = 1, 100  != unknown
      call clear(blocks(1))
    end do
    do k = 1, 50  != parallel
      call copy_column(k, k + 50)
    end do
    do k = 1, 50  != unknown
      call copy_column(k, k + 1)
    end do
    do k = 1, 100  != unknown
      call scatter(k)
    end do
    do k = 1, 100  != unknown
      call by_a_callee(k)
    end do
    do k = 1, 100  != unknown
      call by_a_second_pointer(k)
    end do
    do k = 1, 100  != unknown
      call by_an_associate_name(k)
    end do
    do k = 1, 100  != unknown
      call by_an_internal_routine(k)
    end do
  end subroutine
end module
