subroutine equivalence(n)
  real :: a(100), b(100), c(100), r(2, 50)
  complex :: z(50)
  equivalence (a(2), b(1)), (a, c), (r, z)
  do i = 1, 99  != serial
    b(i) = a(i)
  end do
  do i = 2, 99  != parallel
    c(i) = a(i) + b(i - 1)
  end do
  do i = 1, 50  != parallel
    z(i) = r(1, i) + r(2, i)
  end do
  do i = 1, 49  != serial
    z(i) = r(1, i + 1)
  end do
  print *, a, r
end

subroutine common_under_other_names
  common /grid/ x(100)
  do i = 1, 49  != serial
    x(i) = upper_half(i - 49)
  end do
  do i = 1, 49  != parallel
    x(i) = upper_half(i)
  end do
end

function upper_half(k)
  common /grid/ low(1:1), pad(49), y(-49:0)
  upper_half = 0
  if (k > 0) upper_half = y(k - 50)
  if (k <= 0) upper_half = pad(k + 49)
end

subroutine pointers(p, q, t, plain, n)
  real, pointer :: p(:), q(:)
  real, target :: t(n)
  real :: plain(n)
  do i = 1, n  != unknown
    p(i) = q(i)
  end do
  do i = 1, n  != unknown
    t(i) = p(i)
  end do
  do i = 1, n  != parallel
    p(i) = plain(i) * p(i)
  end do
  !$naraview assume noalias(p, q)
  do i = 1, n  != parallel
    p(i) = q(i + 1)
  end do
  do i = 1, n  != unknown
    p => t(i:n)
    p(1) = p(2)
  end do
end

subroutine allocated_pointers(n, again)
  real, pointer :: p(:), q(:)
  logical :: again
  allocate (p(n), q(n))
  do i = 2, n  != parallel
    p(i) = q(i - 1)
  end do
  if (again) q => p
  do i = 2, n  != unknown
    p(i) = q(i - 1)
  end do
end

subroutine cray(a, n)
  real :: a(n), v(*)
  pointer (address, v)
  address = loc(a(2))
  do i = 1, n - 1  != unknown
    v(i) = a(i)
  end do
end

subroutine structures(n)
  type cell
    real :: mass, speed(3)
    real, allocatable :: own(:)
  end type
  type link
    real, pointer :: values(:)
  end type
  type pair
    real :: x, y
  end type
  type(cell), save :: cells(100)
  type(link), save :: links(100)
  type(pair) :: t
  do i = 2, n  != parallel
    cells(i)%mass = cells(i - 1)%speed(1)
    cells(i)%own(1) = 0
  end do
  do i = 2, n  != serial
    cells(i) = cells(i - 1)
  end do
  do i = 1, n  != unknown
    links(i)%values(1) = i
  end do
  do i = 1, n  != fixable private:t
    t%x = i
    t%y = t%x
    cells(i)%mass = t%y
  end do
end

subroutine associate_and_block(a, n)
  real :: a(n)
  associate (shifted => a(2:n))
    do i = 1, n - 1  != serial
      shifted(i) = a(i)
    end do
  end associate
  do i = 1, n  != parallel
    block
      real :: t
      t = a(i)
      a(i) = t * t
    end block
  end do
end

subroutine passes_twice(a, n)
  real :: a(2*n)
  common /shared/ g(100)
  call same_place(a, a, n)
  call shifted(a(2), a(1), n)
  call halves(a(1), a(n + 1), n)
  call hands_on(a, a, n)
  call also_global(g)
  call scaled(a, a(1), n)
end

subroutine same_place(x, y, n)
  real :: x(n), y(n)
  do i = 1, n  != parallel
    x(i) = y(i)
  end do
  do i = 2, n  != serial
    x(i) = y(i - 1)
  end do
end

subroutine shifted(x, y, n)
  real :: x(n), y(n)
  do i = 1, n  != fixable guard:loc(x)+4*size(x,kind=8)<=loc(y).or.loc(y)+4*size(y,kind=8)<=loc(x)
    x(i) = y(i)
  end do
end

subroutine halves(x, y, n)
  real :: x(n), y(n)
  do i = 1, n  != parallel
    x(i) = y(n + 1 - i)
  end do
end

subroutine hands_on(x, y, n)
  real :: x(n), y(n)
  call reverses(x, y, n)
end

subroutine reverses(x, y, n)
  real :: x(n), y(n)
  do i = 1, n  != serial
    x(i) = y(n + 1 - i)
  end do
end

subroutine also_global(x)
  real :: x(100)
  common /shared/ g(100)
  do i = 2, 100  != serial
    x(i) = g(i - 1)
  end do
end

subroutine scaled(x, by, n)
  real :: x(n)
  do i = 1, n  != serial
    x(i) = x(i) / by
  end do
end

subroutine overlaps_less_plainly(a, n)
  real, target :: a(2*n)
  real, pointer :: p(:)
  read *, k
  do i = 1, n  != serial
    a(i + k) = a(i)
  end do
  call from_input(a(k), a(1), n)
  p => a(2:)
  call with_pointer(p, a, n)
  call one_integer(a, k, k, n)
end

subroutine from_input(x, y, n)
  real :: x(n), y(n)
  do i = 1, n  != fixable guard:loc(x)+4*size(x,kind=8)<=loc(y).or.loc(y)+4*size(y,kind=8)<=loc(x)
    x(i) = y(i)
  end do
end

subroutine with_pointer(x, y, n)
  real :: x(n), y(n)
  do i = 1, n  != unknown
    x(i) = y(i)
  end do
end

subroutine one_integer(x, j, k, n)
  real :: x(*)
  j = 0
  k = 1
  do i = 1, n  != unknown
    x(i + j) = x(i)
  end do
end
