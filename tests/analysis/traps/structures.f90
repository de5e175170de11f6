module m
  type base
    integer :: k
    real :: v(100)
  end type
  type, extends(base) :: child
    integer :: more
  end type
  type holder
    real, pointer :: p(:)
  end type
  type pt
    real :: x, y
  end type
contains
  real function peek(h, i)
    type(holder) :: h
    peek = h%p(i)
  end function
  real function look(b, i)
    type(base) :: b
    look = b%v(i)
  end function
end module

module lists
  type node
    real :: v
    type(node), pointer :: left, right
  end type
contains
  recursive subroutine walk(t)
    type(node) :: t
    t%v = 1
    if (associated(t%left)) call walk(t%left)
    if (associated(t%right)) call walk(t%right)
  end subroutine
  subroutine forest(f, n)
    type(node) :: f(n)
    do i = 1, n  != unknown
      call walk(f(i))
    end do
  end subroutine
end module

subroutine read_by_callee(h, x, n)
  use m
  type(holder) :: h
  real, target :: x(n)
  do i = 1, n  != unknown
    x(i) = peek(h, i + 1)
  end do
end

subroutine parent(c, n)
  use m
  type(child) :: c
  do i = 1, n  != serial
    c%v(i) = c%base%v(i + 1)
  end do
  do i = 1, n  != serial
    c%v(i) = look(c%base, i + 1)
  end do
end

subroutine shapes(q, n)
  use m
  type(pt), allocatable :: q(:)
  do i = 1, n  != parallel
    q(i) = pt(size(q), 0.)
  end do
end

subroutine punned(n)
  use iso_c_binding
  complex, target :: z(100)
  real, pointer :: p(:)
  call c_f_pointer(c_loc(z), p, [200])
  do i = 1, n  != unknown
    p(i) = real(z(i))
  end do
end

subroutine moved(a, n)
  real :: a(n)
  real, allocatable :: u(:), v(:)
  allocate(u(0:n), v(1:n))
  call move_alloc(u, v)
  do i = 1, n  != unknown
    a(i) = a(i + lbound(v, 1) - 1)
  end do
  do i = 1, n  != unknown
    if (allocated(v)) call move_alloc(v, u)
  end do
end

subroutine vecs(a, idx, n, b)
  real :: a(10, 10), b(*)
  integer :: idx(3)
  do i = 1, n  != unknown
    b(i + 10) = b(i + size(a(idx, :)))
  end do
end

subroutine hosted(a, n)
  real :: a(n)
  external quad
  do i = 1, n  != fixable lastprivate:i lastprivate:k
    k = i
  end do
  call quad(f)
contains
  real function f(x)
    f = x * k
  end function
end

module resized
  real, allocatable :: w(:)
end module

subroutine resized_elsewhere(a, n)
  use resized
  real :: a(*)
  call unseen
  k = lbound(w, 1)
  call unseen
  do i = 1, n  != unknown
    a(i + k) = a(i + lbound(w, 1))
  end do
end
