module workspace
  real :: scratch(10), kept
end module

program main
  use workspace
  real :: a(100), w(5)
  read *, a, n
  half = 0
  call shift(a, n, n)
  call shift(a, 10, 10)
  call relax(a, w)
  print *, a, kept
end

subroutine shift(a, n, by)
  real :: a(*)
  integer :: by
  do i = 1, n  != parallel
    a(i + by) = a(i)
  end do
end

subroutine relax(a, w)
  use workspace
  real :: a(100), w(5)
  do i = 1, 100  != fixable lastprivate:kept private:w threadprivate:scratch
    kept = a(i)
    w = a(i)
    call smooth(w)
    a(i) = w(2)
  end do
end

subroutine smooth(x)
  use workspace
  real :: x(5)
  scratch(1:5) = x
  x = scratch(5:1:-1)
end
