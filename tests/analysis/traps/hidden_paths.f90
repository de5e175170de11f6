! Ways in which a call reaches more than its arguments and its callee's text show.
module hidden_paths
  type view
    real, pointer :: p(:)
  end type
  integer :: ticks
  real :: latest
contains
  subroutine carry(v, i)
    type(view), intent(in) :: v
    v%p(i) = v%p(i - 1) + 1
  end subroutine

  real function by_copy(v, i)
    type(view), intent(in) :: v
    type(view), allocatable :: copy
    allocate (copy, source=v)
    by_copy = copy%p(i)
  end function

  recursive real function by_turns(u, v, w, i, depth) result(r)
    type(view), intent(in) :: u, v, w
    integer depth
    if (depth > 0) then
      r = by_turns(v, w, u, i, depth - 1)
    else
      r = u%p(i)
    end if
  end function

  subroutine pointers_in_values(a, v, n)
    real, target :: a(n)
    type(view) v
    do i = 2, n  != unknown
      call carry(view(a), i)
    end do
    do i = 2, n  != unknown
      call carry((v), i)
    end do
    do i = 2, n  != unknown
      a(i) = by_copy(v, i - 1)
    end do
    do i = 2, n  != unknown
      a(i) = by_turns(v, v, v, i - 1, 5)
    end do
  end subroutine

  impure elemental subroutine tick(x)
    real, intent(in) :: x
    ticks = ticks + 1
  end subroutine

  impure elemental subroutine remember(x)
    real, intent(in) :: x
    latest = x
  end subroutine

  subroutine once_for_each_element(a, b, counts, n)
    real a(*), b(2)
    integer counts(n)
    ticks = -1
    call tick(b)
    do i = 1, n  != unknown
      a(i + ticks) = a(i) + 1
    end do
    do i = 1, n  != unknown
      call remember(b(1:counts(i)))
      a(i) = latest
    end do
    latest = 0
  end subroutine

  subroutine set_if_given(x, y)
    real, optional :: y
    if (present(y)) x = y
  end subroutine

  subroutine set_then_use(a, k, j)
    real a(*)
    k = 1
    a(j) = 2*a(j) + 1
  end subroutine

  subroutine odd_arguments(a, n)
    real a(n)
    do i = 1, n  != serial
      call set_if_given(t, null())
      a(i) = t
      t = i
    end do
    do i = 1, n  != unknown
      k = i
      call set_then_use(a, k, k)
    end do
  end subroutine
end module

subroutine set_by_way_of_a_pointer(a, n)
  real a(*)
  procedure(), pointer :: later
  later => shift
  k = 0
  call later()
  do i = 1, n  != serial
    a(i + k) = a(i) + 1
  end do
contains
  subroutine shift()
    k = 1
  end subroutine
end subroutine

subroutine read_by_a_callback(a, n)
  real a(*)
  call register(show)
  do i = 1, n  != fixable lastprivate:i lastprivate:t
    t = a(i)
    a(i) = t*t
  end do
  call fire()
contains
  subroutine show()
    print *, t
  end subroutine
end subroutine

subroutine other_elements_than_blas_counts(r, d, x, n)
  real r(4, n)
  double precision d(4, n), x(4)
  do i = 1, n  != unknown
    call dcopy(4, x, 1, r(1, i), 1)
  end do
  do i = 1, n  != parallel
    call dcopy(4, x, 1, d(1, i), 1)
  end do
end subroutine

subroutine no_trips_of_a_real_index(a, b, n)
  real a(n), b(n)
  t = 0
  do i = 1, n  != serial
    do x = 1.0, b(i)
      t = x
    end do
    a(i) = t
  end do
end subroutine

subroutine intrinsics_in_disguise(a, b, n)
  real a(*), b(2, 3)
  do i = 1, n  != unknown
    a(i + transfer(1_8, 0, 2)) = i
  end do
  k = 2
  do i = 1, n  != serial
    a(i) = size(dim=k, array=b)
    k = 1
  end do
end subroutine
