subroutine bits(a, n)
  real :: a(n)
  do i = 2, n  != parallel
    if (iand(i, 1) == 0) a(i) = a(i - 1)
  end do
  do i = 2, n  != parallel
    if (btest(i, 0)) a(i) = a(i - 1)
  end do
  do i = 1, n  != parallel
    a(ishft(i, 1)) = 0
  end do
  do i = 2, n  != unknown
    if ((-1)**i > 0) a(i) = a(i - 1)
  end do
  do i = 2, n  != unknown
    if (real(i) == 5.0) a(1) = a(i)
  end do
end

subroutine search(a, b, n, m)
  real :: a(m, n), b(n), w(m)
  logical :: found
  do i = 1, n  != unknown
    found = .false.
    do j = 1, m
      if (a(j, i) > 0) then
        found = .true.
        t = a(j, i)
        exit
      end if
    end do
    if (found) b(i) = t
  end do
  do i = 1, n  != unknown
    jm = 0
    do j = 1, m
      if (a(j, i) > 0) then
        jm = j
        u = a(j, i)
      end if
    end do
    if (jm > 0) b(i) = u
  end do
  do i = 1, n  != unknown
    k = 0
    do j = 1, m
      if (a(j, i) > 0) then
        k = k + 1
        w(k) = a(j, i)
      end if
    end do
    b(i) = sum(w(1:k))
  end do
end

subroutine inquiries(a, w, s, n)
  real :: a(n)
  real, allocatable :: w(:)
  character(*) :: s
  do i = 1, n  != fixable private:t
    if (allocated(w)) t = w(i)
    if (allocated(w)) a(i) = t
  end do
  do i = 1, n  != parallel
    if (i == len(s)) a(1) = 0
  end do
  do i = 1, n  != parallel
    a(i + len(s)) = 0
  end do
  do i = 1, n  != parallel
    a(i + len_trim(s)) = 0
  end do
end

subroutine cmplxs(z, a, n)
  complex :: z
  real :: a(n)
  t = 0
  do i = 1, n  != fixable firstprivate:t
    if (z == (1.0, 0.0)) t = a(i)
    if (z == (0.0, 1.0)) a(i) = t
  end do
end

subroutine computed(a, n, k)
  real :: a(n)
  do i = 1, n  != fixable private:t
    go to (10, 20), k
    go to 30
10  t = 1
    go to 30
20  t = 2
30  if (k == 1) a(i) = t
  end do
end

subroutine rounding(a, n, x)
  real :: a(n)
  do i = 1, n  != fixable private:t
    if (x > 0) t = a(i)
    if (x > 0) a(i) = t * t
  end do
  do i = 1, n  != serial
    y = a(i)
    if (y > 0) v = y
    y = -y
    if (y > 0) a(i) = v
  end do
  do i = 1, n  != serial
    if (a(i) > 0) z = 1
    call flip(a(i))
    if (a(i) > 0) a(i) = z
  end do
  do i = 1, n  != serial
    if (a(i) > 0.1) zz = i
    if (a(i) > 0.1d0) a(i) = zz
  end do
end

subroutine flip(x)
  x = -x
end

subroutine statement_function(b, n, s)
  real :: b(n)
  f(x, y) = x + x * y
  do i = 1, n  != serial
    s = f(s, b(i))
  end do
  do i = 1, n  != serial
    associate (q => s)
      q = q + q * b(i)
    end associate
  end do
end
