module grids
  type grid
    integer, allocatable :: cells(:), weight(:)
    integer :: total = 0
  end type
contains
  subroutine deposit(g, at, n)
    type(grid) g
    integer at(n)
    do i = 1, n
      k = 1 + mod(at(i), 8)
      m = g%weight(k)
      g%cells(k) = g%cells(k) + m
      g%total = g%total + k
    end do
    do j = 1, n  ! gfortran takes no `atomic` with another component in it
      k = 1 + mod(at(j), 8)
      g%cells(k) = g%cells(k) + g%weight(k)
    end do
    do j = 1, n
      k = 1 + mod(at(j), 8)
      g%cells(k) = g%cells(k) + 1
      at(j) = g%cells(1)
    end do
  end subroutine
end module
use grids
type(grid) g
integer, save :: at(90000)
at = [(7*mod(i, 1000), i = 1, 90000)]
g%weight = [(i, i = 1, 8)]
g%cells = 0*g%weight
call deposit(g, at, 90000)
print *, g%cells, g%total, sum(mod(at, 7))
end
! holds: omp atomic
