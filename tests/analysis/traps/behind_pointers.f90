! The components of what a pointer leads to are apart, unless they are pointers themselves.
module behind_pointers
  type grid
    real :: old, new, fixed(10)
    real, allocatable :: a(:), b(:)
    real, pointer :: p(:)
    type(grid), pointer :: next
  end type
contains
  subroutine apart(g, cells, n)
    type(grid), pointer :: g, cells(:)
    do i = 1, n  != parallel
      cells(i)%new = cells(i)%old
    end do
    do i = 2, n  != parallel
      g%a(i) = g%b(i - 1)
    end do
    do i = 1, 10  != parallel
      g%next%fixed(i) = g%next%old
    end do
    do i = 1, n  != parallel
      allocate (cells(i)%a(n))
    end do
  end subroutine

  subroutine perhaps_together(g, h, cells, x, n)
    type(grid), pointer :: g, h, cells(:)
    real x(n)
    do i = 2, n  != unknown
      g%a(i) = g%p(i - 1)
    end do
    do i = 2, n  != unknown
      g%a(i) = g%next%a(i - 1)
    end do
    do i = 2, n  != unknown
      g%a(i) = h%a(i - 1)
    end do
    do i = 1, n  != unknown
      cells(i)%next%new = i
    end do
    do i = 1, n  != unknown
      x(i) = size(h%a)
      cells(i)%a = [(i, j=1, i)]
    end do
    do i = 1, n  != serial
      g%a = [(i, j=1, i)]
      x(i) = sum(g%a)
    end do
  end subroutine

  subroutine put(x, i)
    real, contiguous :: x(:)
    x(i) = i
  end subroutine

  subroutine copied_in_and_out(a, c, n)
    real a(2, n)
    real, contiguous :: c(:)
    do i = 1, n  != unknown
      call put(a(1, :), i)
    end do
    do i = 1, n  != parallel
      call put(c, i)
    end do
  end subroutine
end module
