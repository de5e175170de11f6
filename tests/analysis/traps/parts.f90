! A sum into one element or component, which nothing else in the loop touches.
module parts
  type tally
    real :: total, most, v(100)
    real, pointer :: p(:)
  end type
contains
  subroutine add(x, y)
    x = x + y
  end subroutine

  real function total_of(s)
    type(tally) s
    total_of = s%total
  end function

  subroutine summed(x, a, s, cells, n, j)
    real x(n), a(n)
    type(tally) s, cells(n)
    do i = 1, j - 1  != fixable reduction:x(j)
      x(j) = x(j) - a(i)*x(i)
    end do
    do i = 3, n  != fixable reduction:x(1) reduction:x(2)
      x(1) = x(1) + x(i)
      x(2) = max(x(2), x(i))
      x(i) = 0
    end do
    do i = 1, 100  != fixable reduction:s%most reduction:s%total
      s%total = s%total + s%v(i)
      if (a(i) > s%most) s%most = a(i)
      s%v(i) = a(i)
    end do
    do i = 2, n  != fixable reduction:cells(1)%total
      cells(1)%total = cells(1)%total + cells(i)%total
    end do
  end subroutine

  subroutine not_left_alone(x, a, s, cells, n, j, k)
    real x(n), a(n)
    type(tally) s, cells(n)
    do i = 1, j  != serial
      x(j) = x(j) - a(i)*x(i)
    end do
    do i = 1, n  != serial
      x(j) = x(j) + a(i)
      x(k) = x(k)*a(i)
    end do
    do i = 1, n  != serial
      x(1) = x(1) + a(i)
      x(1) = x(1)*a(i)
    end do
    do i = 3, n  != serial
      x(1) = x(1) + a(i)
      x(i) = x(i - 1)
    end do
    do i = 1, n  != serial
      s%total = s%total + a(i)
      a(i) = total_of(s)
    end do
    do i = 2, n  != serial
      cells(1)%p(1) = cells(1)%p(1) + cells(i)%p(2)
    end do
  end subroutine

  subroutine not_named_before_the_loop(x, n)
    real x(n)
    do i = 2, n  != serial
      k = 1
      x(k) = x(k) + x(i)
    end do
    do i = 2, n  != serial
      call add(x(1), x(i))
    end do
  end subroutine
end module
