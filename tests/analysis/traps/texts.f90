module m
contains
  subroutine put(s, n)
    character(len=n) :: s
    s = 'x'
  end subroutine
end module

subroutine texts(s, t, n, names, z)
  use m
  character(len=*) :: s, t
  character(len=10) :: b, names(n)
  complex :: z(n)
  do i = 1, len(s)  != parallel
    s(i:i) = t(i:i)
  end do
  do i = 1, len(s)  != parallel
    if (s(i:i) == 'a') s(i:i) = 'A'
  end do
  do i = 2, len(s)  != serial
    s(i:i) = s(i-1:i-1)
  end do
  b = 'abcdefghij'
  do i = 1, n  != unknown
    call put(b, 3)
    names(i) = b
  end do
  do i = 1, n - 1  != parallel
    z(i)%re = z(i+1)%im
  end do
  do i = 1, n - 1  != parallel
    names(i)(1:2) = names(i+1)(3:4)
  end do
end

subroutine pieces(a, n, c)
  real :: a(n)
  character(len=8) :: line
  character(len=:), allocatable :: s
  character(*) :: c(n)
  do i = 1, n  != serial
    s = s // 'x'
  end do
  do i = 1, n  != parallel
    write (c(i), '(i3)') i
  end do
  do i = 1, n  != parallel
    call up(line(i:i))
  end do
  do i = 1, n  != unknown
    call up2(line(i:i+1))
  end do
  do i = 1, n  != unknown
    line(2*i:2*i+2) = c(i)
  end do
  do i = 1, n  != serial
    line(i:i) = char(len_trim(line))
  end do
  do i = 1, n  != serial
    call at(line, i)
  end do
end

subroutine up(c)
  character :: c
  c = char(ichar(c) - 32)
end

subroutine up2(c)
  character(*) :: c
  c(2:2) = c(1:1)
end

subroutine at(c, i)
  character(*) :: c
  c(i+1:i+1) = c(i:i)
end
