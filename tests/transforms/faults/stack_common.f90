program p
  common /c/ a(4000000), b(10), n
  n = 4000000
  do i = 1, n
    a(i) = sin(real(i)) + b(1)
  end do
  print *, a(n)
end
