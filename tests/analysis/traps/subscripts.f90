subroutine strides(x, y, n, incx, lda, m, step)
  real :: x(*), y(*)
  integer :: step
  do i = 1, n  != fixable guard:incx/=0
    x(1 + i*incx) = y(i)
  end do
  do j = 1, n  != fixable guard:lda>=m
    do i = 1, m  != parallel
      x(i + lda*j) = 2 * x(i + lda*j)
    end do
  end do
  do j = 1, n  != parallel
    do i = 1, m
      x(i + m*(j - 1)) = 0
    end do
  end do
  do j = 1, n  != serial
    do i = 0, m
      x(i + m*j) = j
    end do
  end do
  do i = 1, n, step  != parallel
    x(i) = y(i)
  end do
  do i = n, 1, -1  != serial
    x(i) = x(i + 1)
  end do
  do i = 1, n  != serial
    x(i + m) = x(i)
  end do
  do i = 1, n  != parallel
    x(i + n) = x(i)
  end do
  if (m >= n) then
    do i = 1, n  != parallel
      x(i + m) = x(i)
    end do
  end if
end

subroutine exact_tests(a, b, n)
  real :: a(-99:99), b(99, 99)
  do i = 1, n  != parallel
    b(i, i) = b(i + 1, i - 1)
  end do
  do i = 1, n  != parallel
    a(2*i) = a(2*i - 1)
  end do
  do i = -1, 1, 2  != serial
    a(i/2) = a(i/2) / 3
  end do
  do i = 1, 4  != parallel
    a(mod(i, 4)) = a(mod(i, 4)) / 3
  end do
  do i = 1, 5  != serial
    a(mod(i, 4)) = a(mod(i, 4)) / 3
  end do
end

subroutine out_of_bounds(a, old, n, m)
  real :: a(10, 10), old(1, 1), c(n, m), p(10), q(10)
  common /pair/ p, q
  do j = 1, 9  != serial
    do i = 1, 11
      a(i, j) = a(i, j) / j
    end do
  end do
  do i = 1, n*m  != parallel
    c(i, 1) = 0
  end do
  do i = 1, n  != serial
    old(i, 1) = old(1, i + 1)
  end do
  do i = 1, 10  != unknown
    q(i) = p(i + 9)
  end do
end

subroutine indirect(a, b, idx, n)
  real :: a(n), b(n)
  integer :: idx(n)
  do i = 1, n  != unknown
    a(idx(i)) = b(i)
  end do
  do i = 1, n  != parallel
    b(i) = a(idx(i))
  end do
  !$naraview assume unique(idx)
  do i = 1, n  != parallel
    a(idx(i)) = b(i)
  end do
  do i = 1, n  != unknown
    a(idx(i:n) + i) = 0
  end do
end

subroutine work_arrays(a, n, m, kept, unsized)
  real :: a(m, n), w(m), v(0:m), u(m), kept(m), unsized(*)
  real, allocatable :: grown(:)
  do j = 1, n  != fixable private:v
    v(0) = 0
    do i = 1, m
      v(i) = v(i - 1) + a(i, j)
    end do
    a(:, j) = v(1:)
  end do
  do j = 1, n  != serial
    w(2:m) = a(2:m, j)
    a(:, j) = w
    w(1) = j
  end do
  do j = 1, n  != fixable firstprivate:u
    u(2:m) = a(2:m, j)
    a(:, j) = u
  end do
  do j = 1, n  != fixable lastprivate:kept
    kept = a(:, j)
  end do
  kept(1) = 0
  do j = 1, n  != serial
    unsized(1:m) = a(:, j)
    a(:, j) = unsized(m:1:-1)
  end do
  do j = 1, n  != fixable private:grown
    allocate (grown(j))
    grown = 1
    a(1, j) = sum(grown)
    deallocate (grown)
  end do
  do j = 1, n  != serial
    if (j == 1) allocate (grown(m))
    grown(1) = j
    a(1, j) = grown(1)
  end do
end

subroutine partly_overwritten_later(a, n, total)
  real :: a(n), w(2)
  do i = 1, n  != fixable lastprivate:w
    w(1) = a(i)
    w(2) = a(i)
  end do
  w(1) = 0
  total = w(1) + w(2)
end

subroutine array_syntax(a, n)
  real :: a(n, n)
  do j = 1, n  != parallel
    a(2:n, j) = a(1:n - 1, j)
    where (a(:, j) < 0) a(:, j) = 0
    forall (i=2:n) a(i, j) = a(i - 1, j)
  end do
  do j = 2, n  != serial
    a(:, j) = a(:, j - 1)
  end do
  do concurrent (i=2:n)  != serial
    a(i, 1) = a(i - 1, 1)
  end do
end
