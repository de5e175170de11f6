! The bounds of an allocatable are state too, and much that never names them depends on them.
module allocation
  type box
    character(:), allocatable :: text
    real, allocatable :: one, many(:)
  end type
  real, allocatable :: kept(:)
contains
  integer function how_many(w)
    real w(:)
    how_many = size(w)
  end function

  integer function how_long(c)
    character(*) c
    how_long = len(c)
  end function

  integer function how_many_kept()
    how_many_kept = how_many(kept)
  end function

  subroutine components(x, y, k, l, b, n)
    type(box) x(n), y
    integer k(n)
    logical l(n)
    real b(n)
    do i = 2, n  != serial
      x(i)%text = repeat('a', i)
      k(i) = len(x(i - 1)%text)
    end do
    do i = 2, n  != serial
      x(i)%one = 1
      l(i) = allocated(x(i - 1)%one)
    end do
    do i = 2, n  != serial
      k(i) = how_many(x(i - 1)%many)
      x(i)%many = b(1:i)
    end do
    do i = 2, n  != serial
      k(i) = how_many(x(i - 1)%many)
      x(i) = y
    end do
    do i = 2, n  != parallel
      x(i)%many = b(1:i)
      k(i) = how_many(x(i)%many)
    end do
  end subroutine

  subroutine measured_by_callees(k, b, n)
    integer k(n)
    real b(n)
    real, allocatable :: w(:)
    character(:), allocatable :: c
    w = b
    c = ''
    do i = 1, n  != serial
      k(i) = how_many(w)
      w = b(1:i)
    end do
    do i = 1, n  != serial
      k(i) = how_long(c)
      c = repeat('a', i)
    end do
    do i = 1, n  != serial
      k(i) = how_many_kept()
      kept = b(1:i)
    end do
  end subroutine

  subroutine filled_to_its_bounds(a, b, y, n)
    real a(n), b(n)
    real, allocatable :: v(:), w(:), u(:)
    type(box) y(n), z
    do i = 1, n  != serial
      v = b(1:i)
      a(i) = sum(v)
    end do
    v(:) = 1
    print *, v
    w = b
    do i = 1, n  != serial
      w = sum(b(1:i))
      a(i) = sum(w)
      w = b(1:i)
    end do
    z = y(1)
    do i = 1, n  != serial
      z%many(:) = 1
      a(i) = sum(z%many)
      z = y(i)
    end do
    do i = 1, n  != fixable private:u
      u = sqrt(b(1:i)) + 1
      a(i) = sum(u) + how_many(u)
    end do
  end subroutine

  subroutine bounds_that_stay(a, h, n)
    real a(n)
    real, allocatable :: h(:), w(:)
    allocate (w(n))
    do i = 1, n  != fixable reduction:h
      do j = 1, size(h)
        h(j) = h(j) + a(i)
      end do
    end do
    do i = 1, n  != fixable private:w
      do j = 1, how_many(w)
        w(j) = a(i)
      end do
      w = a(i)
      a(i) = sum(w)
    end do
    deallocate (w)
  end subroutine

  subroutine allocation_that_fails(a, n)
    real a(n)
    real, allocatable :: w(:)
    allocate (w(3))
    do i = 1, n  != fixable lastprivate:w
      w = a(i)
      a(i) = sum(w)
    end do
    allocate (w(3), stat=istat)
    print *, w
  end subroutine

  subroutine pointed_away(b, n)
    use iso_c_binding
    real, target :: b(n)
    real, pointer :: p(:)
    allocate (p(n))
    call c_f_pointer(c_loc(b), p, [n])
    do i = 2, n  != unknown
      p(i) = b(i - 1)
    end do
  end subroutine
end module
