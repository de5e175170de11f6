subroutine conditional_writes(a, b, n, flag)
  real :: a(n), b(n), t
  logical :: flag
  do i = 1, n  != fixable private:t
    if (a(i) > 0) then
      t = 1
    else
      t = 2
    end if
    b(i) = t
  end do
  do i = 1, n  != fixable private:u
    if (a(i) > 0) u = a(i)
    if (a(i) > 0) b(i) = u
  end do
  do i = 1, n  != serial
    if (a(i) > 0) v = a(i)
    a(i) = -1
    if (a(i) < 0) b(i) = v
  end do
  do i = 1, n  != serial
    do j = 1, i - 3
      w = a(j)
    end do
    if (i > 2) b(i) = w
  end do
  do i = 1, n  != fixable private:x
    do j = 1, n
      x = a(j)
      if (x > 0) go to 10
    end do
    x = 0
10  b(i) = x
  end do
  do i = 1, n  != serial
    select case (mod(i, 3))
    case (0)
      y = 1
    case (1)
      y = 2
    end select
    b(i) = y
  end do
end

subroutine read_afterwards(a, n, last, k)
  real :: a(n), last
  common /state/ held
  do i = 1, n  != fixable lastprivate:last
    last = a(i)
  end do
  do i = 1, n  != serial
    if (a(i) > 0) held = a(i)
  end do
  do i = 1, n  != fixable lastprivate:i
    a(i) = 0
  end do
  k = i
  do m = 1, 3
    a(1) = t
    do i = 2, n  != fixable lastprivate:t
      t = a(i)
    end do
  end do
end

subroutine overwritten_afterwards(a, n, t)
  real :: a(n)
  do i = 1, n  != fixable private:t
    t = a(i)
    a(i) = t * t
  end do
  t = 0
end

subroutine saved(a, n)
  real :: a(n), scratch = 0, previous = 0
  a(1) = previous
  do i = 1, n  != fixable lastprivate:previous private:scratch
    scratch = a(i)
    previous = scratch
  end do
end

function reductions(a, idx, n, counts)
  real :: a(n), counts(100)
  integer :: idx(n)
  logical :: found
  do i = 1, n  != fixable reduction:big reduction:found reduction:total
    total = total - a(i) + 1
    if (a(i) > big) big = a(i)
    if (a(i) < 0) found = .true.
  end do
  do i = 1, n  != serial
    if (a(i) > big) then
      big = a(i)
      where = i
    end if
  end do
  do i = 1, n  != serial
    total = total + a(i)
    total = total * 2
  end do
  do i = 1, n  != serial
    total = total + a(i)
    a(i) = total
  end do
  do i = 1, n  != serial
    total = a(i) - total
  end do
  do i = 1, n  != serial
    k = k + a(i)
  end do
  do i = 1, n  != fixable reduction:counts
    counts(idx(i)) = counts(idx(i)) + 1
  end do
  reductions = total + big + where + k
  if (found) reductions = 0
end

subroutine inductions(a, n, m)
  real :: a(*)
  k = 0
  do i = 1, n  != fixable induction:k
    k = k + 2
    a(k) = a(k - 1)
  end do
  do i = 1, n  != fixable induction:k
    do j = 1, i  != fixable induction:k
      k = k + 1
      a(k) = 0
    end do
  end do
  do i = 1, n  != serial
    if (a(i) > 0) k = k + 1
    a(n + k) = 1
  end do
  do i = 1, n  != serial
    a(i) = k
    k = 2 * k
  end do
end

subroutine bounds_are_read_once(a, n)
  real :: a(100)
  m = n
  do i = 1, m  != fixable private:m
    m = 2 * i
    a(i) = m
  end do
end
