program transforms
  integer x(32, 50)
  n = 32 - 12*command_argument_count()
  x = reshape([(mod(i*i, 17), i = 1, 1600)], [32, 50])
  m = levels(n)
  do k = 1, 50
    call transform(x(:, k), n, m)
  end do
  print *, x
end
function levels(n)
  levels = 0
  length = 1
  do while (length < n)
    length = 2*length
    levels = levels + 1
  end do
end
subroutine transform(x, n, m)
  integer x(32), work(32), width, blocks
  common /scratch/ work
  width = 1
  blocks = 2**m
  do l = 1, m
    blocks = blocks/2
    do i = 0, blocks - 1
      do j = 1, width
        work(2*i*width + j) = x(i*width + j) + x(i*width + j + n/2)
        work(2*i*width + j + width) = x(i*width + j) - x(i*width + j + n/2)
      end do
    end do
    x(1:n) = work(1:n)
    width = 2*width
  end do
end
! holds: threadprivate(/scratch/)
