! A dummy of explicit shape keeps to the section that it is given, unless the source shows otherwise.
module sections
  integer :: nx, ny, nz
  real, allocatable :: line(:), sheet(:, :), cube(:, :, :), cubes(:, :, :, :)
contains
  subroutine fill(c, n)
    real, intent(out) :: c(n)
    c = 1
  end subroutine

  subroutine raise(c)
    real c(nx, ny)
    c = 2*c + 1
  end subroutine

  subroutine raise_layer(k)
    call raise(cube(:, :, k))
  end subroutine

  subroutine raise_through(c)
    real c(:, :, :)
    call raise(c(:, :, 2))
  end subroutine

  subroutine fill_from_corner(c, n)
    real c(:, :)
    call fill(c(1, 1), n)
  end subroutine

  subroutine mark(c, j, layers)
    real c(nx, ny, nz)
    integer layers(2)
    c(:, j, layers(1)) = j
  end subroutine

  subroutine kept_apart(layers)
    integer layers(2)
    do j = 1, ny  != parallel
      call fill(sheet(:, j), nx)
    end do
    do k = 1, nz  != parallel
      call raise(cube(:, :, k))
      cube(1, 1, k) = 0
    end do
    do k = 1, nz  != parallel
      call raise_layer(k)
    end do
    do j = 1, ny  != parallel
      call mark(cubes(:, :, :, 1), j, layers)
    end do
    do k = 1, nz  != parallel
      call raise_through(cubes(:, :, :, k))
    end do
    do j = 1, ny  != parallel
      call mark(line, j, layers)
    end do
    do j = 1, ny  != parallel
      call fill(line(4*j:4*j + 3), nx)
    end do
  end subroutine

  subroutine overlapping(a, b, layers, n, m)
    real a(n, m), b(3, 3, 9)
    integer layers(2)
    do j = 1, ny  != serial
      call fill(line(4*j:4*j + 3), 5)
    end do
    do j = 1, ny  != serial
      call fill(line(4*j:4*j + 4), nx)
    end do
    do k = 1, nz  != serial
      call raise(cube(:, :, k))
      cube(1, 1, k + 1) = 0
    end do
    do j = 1, ny  != serial
      call mark(line(j:), ny - j, layers)
    end do
    do j = 1, m  != serial
      call fill(a(:, j), m*n)
    end do
    do k = 1, 8  != serial
      call fill(b(:, :, k), 10)
    end do
    do k = 1, 8  != serial
      call fill_from_corner(b(:, :, k), 10)
    end do
    do j = 1, ny  != serial
      call fill(sheet(:, j), size(sheet))
    end do
    do j = 1, ny  != serial
      call fill(sheet(1, j), nx)
    end do
  end subroutine
end module
