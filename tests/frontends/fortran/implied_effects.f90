! The loop of each routine named no_* must not be approved; that of each yes_* is parallel.
module m
  integer n, cnt
  type t; integer :: k = 0; real, allocatable :: a(:); end type
  type pt; real, pointer :: p(:); end type
  type box; real x; contains; procedure :: get; end type
  interface operator(.bump.); module procedure bump; end interface
contains
  subroutine reset(x); type(t), intent(out) :: x; end subroutine
  subroutine usen(y); character(n) c; c = 'a'; y = len(c); end subroutine
  subroutine usew(y); real w(n); w = 1; y = sum(w); end subroutine
  subroutine wr(v); real v(*); v(1) = v(1) + 1; end subroutine
  subroutine saved(y); integer :: c = 0; c = c + 1; y = c; end subroutine
  real function bump(x); intent(in) x; cnt = cnt*2 + 1; bump = x + cnt; end function
  real function get(b); class(box) b; get = b%x; end function
  elemental subroutine inc(x); intent(inout) x; x = x*x + 1; end subroutine
  subroutine free(a); real, allocatable, intent(out) :: a(:); end subroutine
end module
subroutine no_reset(o, y); use m; type(t) o; real y(9)
  do i = 1, 9; y(i) = o%k; call reset(o); end do
end
subroutine no_private_len(y); use m; real y(9)
  do i = 1, 9; n = i; call usen(y(i)); end do
end
subroutine no_private_bound(y); use m; real y(9)
  do i = 1, 9; n = i; call usew(y(i)); end do
end
subroutine no_val(p); use m; integer*8 p
  do i = 1, 9; call wr(%val(p)); end do
end
subroutine no_saved(y); use m; real y(9)
  do i = 1, 9; call saved(y(i)); end do
end
subroutine no_op(y); use m; real y(9)
  do i = 1, 9; y(i) = .bump. y(i); end do
end
subroutine no_realloc(o, y); use m; type(t) o(10); real y(9)
  do i = 1, 9; o(i+1)%a = [1., 2.]; y(i) = size(o(i)%a); end do
end
subroutine no_lbound(o, y); use m; type(t) o(10); real y(0:99)
  do i = 1, 9; y(i + lbound(o(i)%a, 1)) = i; end do
end
subroutine no_sf(y); real y(9)
  f(u) = 1.
  do i = 1, 9; y(i) = f(rand()); end do
end
subroutine no_realindex(y); real y(0:9)
  do x = 0., 1., 0.1; y(int(x)) = x; end do
end
subroutine no_vector(y, k); real y(99); integer k(2,9)
  do i = 1, 9; y(k(:,i)) = i; end do
end
subroutine no_cray(y); real y(99), v(99); pointer (ip, v)
  ip = loc(y(2))
  do i = 1, 9; v(i) = y(i); end do
end
subroutine no_ptrcomp(o); use m; type(pt) o(9)
  do i = 1, 9; o(i)%p(1) = i; end do
end
subroutine no_elemental(y); use m; real y(99)
  do i = 1, 9; call inc(y(i:i+1)); end do
end
subroutine no_free(a, l); use m; real, allocatable :: a(:); logical l(9)
  do i = 1, 9; l(i) = allocated(a); call free(a); end do
end
subroutine no_part(y); real y(9); complex z
  z = 0
  do i = 1, 9; z%re = i; y(i) = z%im; z%im = y(i)*2 + 1; end do
end
subroutine no_substring(y); character(2) y(9), s
  s = 'ab'
  do i = 1, 9; s(1:1) = 'c'; y(i) = s; s(2:2) = achar(i); end do
end
subroutine no_alias(y); real y(99)
  associate (v => y(2:))
  do i = 1, 9; v(i) = y(i); end do
  end associate
end
subroutine no_equiv(); real y(99); real*8 d(40); equivalence (y, d); common /q/ y
  do i = 1, 9; d(i) = y(i); end do
end
subroutine no_inc(y); real y(9)
  do i = 1, 9; call hidden(y(1)); end do
end
subroutine hidden(x); real x
  include 'gone.inc'
end
subroutine no_blocksave(y); real y(9)
  do i = 1, 9; block; integer :: c = 0; c = c*2 + 1; y(i) = c; end block; end do
end
subroutine no_implied(y, s); real y(9); character(99) s(9)
  k = 1
  do i = 1, 9; y(i) = k; write(s(i), *) (k, k = 1, i); end do
end
subroutine no_parent(y); type a; real x; end type
  type, extends(a) :: b; real z; end type; type(b) v; type(a) u; real y(9)
  v%z = 0; u%x = 1
  do i = 1, 9; v%a = u; y(i) = v%z; v%z = y(i)*2+1; end do
end
subroutine no_selecttype(o, y); class(*) o(:); real y(9)
  select type (o); type is (integer)
  do i = 1, 9; o(i+1) = o(i); end do
  end select
end
subroutine no_kind(y); real y(-200:200); integer*1 k
  do i = 1, 999; y(int(i, 1)) = i; end do
end
subroutine no_stale(y, x); real y(9), x(9)
  do i = 1, 9; associate (u => x); y(i) = u(1); u = i; end associate; end do
end
subroutine no_entry(y); real y(9)
  do i = 1, 9; call e2(y(i), y); end do
end
subroutine e1(a); real b(*)
  a = 1
  return
  entry e2(a, b)
  b(1) = a
end
subroutine yes_alias(y); real y(99)
  associate (v => y(11:))
  do i = 1, 9; v(i) = y(i); end do
  end associate
end
subroutine yes_block(y, m); real y(99)
  do i = 1, 9; block; real w(m); w = i; y(i) = sum(w); end block; end do
end
subroutine yes_bound(b, y); use m; type(box) b(9); real y(9)
  do i = 1, 9; y(i) = b(i)%get(); end do
end
subroutine yes_reset(o); use m; type(t) o(9)
  do i = 1, 9; call reset(o(i)); end do
end
