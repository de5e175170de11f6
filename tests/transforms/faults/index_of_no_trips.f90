subroutine fill(c, n, m)
  integer c(20)
  integer, allocatable :: w(:, :)
  allocate (w(2, 2:n))
  j = -4
  do j = 1, m
    w(1, 2) = j
    c(j) = w(1, 2)*w(1, 2)
  end do
  print *, j, sum(c)
end
integer c(20)
c = 0
call fill(c, command_argument_count(), command_argument_count())
call fill(c, 5, 20)
end
