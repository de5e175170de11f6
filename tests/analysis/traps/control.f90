subroutine order(a, n, lines)
  real :: a(n)
  character(20) :: lines(n), text
  logical, parameter :: debug = .false.
  do i = 1, n  != serial
    print *, a(i)
  end do
  do i = 1, n  != serial
    if (a(i) < 0) stop
  end do
  do i = 1, n  != serial
    if (a(i) < 0) exit
    a(i) = 1
  end do
  do i = 1, n  != serial
    do j = 1, n  != serial
      if (a(j) < 0) return
    end do
  end do
  do i = 1, n  != parallel
    if (a(i) < 0) cycle
    if (debug) print *, i
    a(i) = 1
  end do
  do i = 1, n  != fixable private:text
    write (text, *) a(i)
    lines(i) = text
  end do
  do while (a(1) > 0)  != serial
    a(1) = a(1) - 1
  end do
  if (debug) then
    do i = 2, n  != serial
      a(i) = a(i - 1)
    end do
  end if
  k = 0
10 k = k + 1  != serial
  if (k < n) go to 10
  do x = 1, 2, 0.1  != unknown
    continue
  end do
end
