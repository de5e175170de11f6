module workspace
  real :: scratch(10), total
contains
  subroutine smooth(x)
    scratch = x
    x = sum(scratch)
  end subroutine
  subroutine tally(x)
    total = total + x
  end subroutine
  pure subroutine double(x)
    real, intent(inout) :: x
    x = 2 * x
  end subroutine
  subroutine clear(x)
    real :: x(0:)
    x(0) = 0
  end subroutine
  integer function place(i, j, n)
    place = i + n * (j - 1)
  end function
end module

subroutine columns(a, lda, m, n)
  real :: a(lda, n)
  do j = 1, n  != parallel
    call fill(a(1, j), lda)
  end do
  do j = 1, n  != fixable guard:lda>=m
    call fill(a(1, j), m)
  end do
  do j = 1, n - 1  != serial
    call fill(a(1, j), lda + 1)
  end do
  do i = 1, m  != serial
    call fill(a(i, 1), 2)
  end do
  do i = 1, m  != parallel
    call fill(a(i, :), n)
  end do
  do i = 1, m  != parallel
    call sscal(n, 2.0, a(i, 1), lda)
  end do
  do j = 2, n  != serial
    call saxpy(m, 2.0, a(1, j - 1), 1, a(1, j), 1)
  end do
end

subroutine fill(x, n)
  real :: x(*)
  do i = 1, n
    x(i) = x(i) / 2
  end do
end

subroutine hidden_state(a, n)
  use workspace
  real :: a(n), w(4, 5)
  do i = 1, n  != parallel
    call double(a(i))
    call clear(a(i:))
  end do
  do i = 1, n  != serial
    call double(a(1))
    a(i) = 0
  end do
  do i = 1, n  != serial
    call tally(a(i))
  end do
  do i = 1, n  != serial
    call smooth(a(i))
  end do
  do i = 1, n  != serial
    a(i) = counter()
  end do
  do i = 1, n  != fixable threadprivate:buffer
    call buffered(a(i))
  end do
  do i = 1, n  != serial
    a(i) = rand()
  end do
  do i = 1, n  != serial
    call random_number(a(i))
  end do
  do i = 1, n  != serial
    call complain(a(i), .true.)
  end do
  do i = 1, n  != parallel
    call complain(a(i), .false.)
  end do
  do i = 1, n  != unknown
    call unseen(a(i))
  end do
  do i = 1, n  != serial
    call mpi_barrier(0, ierr)
  end do
  do i = 1, n  != fixable private:w
    call zero(w, 20)
    a(i) = w(3, 4)
  end do
  do j = 1, 3  != parallel
    do i = 1, n
      a(place(i, j, n)) = 0
    end do
  end do
end

function counter()
  data calls/0/
  calls = calls + 1
  counter = calls
end

subroutine buffered(x)
  real, save :: buffer(3)
  buffer = x
  x = sum(buffer)
end

subroutine complain(x, loud)
  logical :: loud
  if (loud) print *, x
end

subroutine zero(x, n)
  real :: x(n)
  x = 0
end

subroutine hosts(a, n)
  real :: a(n)
  do i = 1, n  != serial
    call uses_index
  end do
  do i = 1, n  != serial
    t = a(i)
    call uses_temporary(a(i))
  end do
contains
  subroutine uses_index
    a(i) = 0
  end subroutine
  subroutine uses_temporary(x)
    x = t
  end subroutine
end

subroutine recursion(a, n)
  real :: a(n)
  do i = 1, n  != parallel
    a(i) = factorial(i)
  end do
  do i = 1, n  != unknown
    call sweep(a(i), 3)
  end do
end

recursive function factorial(k) result(f)
  f = 1
  if (k > 1) f = k * factorial(k - 1)
end

recursive subroutine sweep(x, k)
  real :: x(*)
  if (k > 0) call sweep(x(2), k - 1)
  if (k == 0) x(1) = 0
end

subroutine stated(a, b, n, f)
  !$naraview assume library(x, y, k) reads x(1:k) sets y(1:k)
  !$naraview assume pure(f)
  real :: a(n, n), b(n, n), w(n)
  do j = 1, n  != fixable private:w
    call library(a(1, j), w, n)
    b(:, j) = w
  end do
  do j = 2, n  != serial
    call library(a(1, j - 1), a(1, j), n)
  end do
  do j = 1, n  != parallel
    b(j, 1) = f(a(j, 1))
  end do
end

subroutine entries(a, n)
  real :: a(n)
  do i = 2, n  != parallel
    call own_only(a, i)
  end do
  do i = 2, n  != serial
    call from_left(a, i)
  end do
end

subroutine own_only(x, k)
  real :: x(*)
  x(k) = 0
  return
  entry from_left(x, k)
  x(k) = x(k - 1)
end

subroutine copied_sections(a, n)
  real :: a(:)
  do i = 1, n  != unknown
    call own_only(a, i)
  end do
end

subroutine shadows(n)
  real :: sin(100)
  do i = 2, n  != serial
    sin(i) = sin(i - 1)
  end do
  print *, sin
end
