module m
  real :: t
contains
  subroutine add(x, y)
    real :: x(:, :), y(:, :)
    do j = 1, size(x, 2)  != parallel
      do i = 1, size(x, 1)
        x(i, j) = x(i, j) + y(i, j)
      end do
    end do
  end subroutine
  real function f(a)
    real :: a(10)
    f = t
    do i = 1, 10  != fixable lastprivate:t
      t = a(i)
      a(i) = t * t
    end do
  end function
end module

program p
  use m
  real :: a(10, 10), c(10)
  call add(a, a)
  print *, (f(c), it = 1, 2)
end
