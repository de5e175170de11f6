"""The estimate of work, without a run."""

from naraview.analysis.program import Analysis
from naraview.frontends.project import project_from_text


def work(text):
    analysis = Analysis(project_from_text(text))
    return [analysis.work_of(loop) for loop in analysis.loops()]


def test_a_loop_of_jumps_has_the_work_of_the_loops_in_it():
    outer, middle, inner = work("""real a(900)
    10 k = k + 1
    20 if (k > 3) then
         do i = 1, 900
           a(i) = a(i)*k
         end do
       end if
       if (a(1) < 5) goto 20
       if (a(2) < 5) goto 10
    end""")
    assert outer >= middle >= inner > 900


def test_a_loop_has_the_work_of_its_callees_on_every_way():
    outer, inner = work("""do k = 1, n
      if (k > m) then
        call step(a, n)
      else
        call step(b, n)
      end if
    end do
    end
    subroutine step(a, n)
    real a(n)
    do i = 1, n
      a(i) = 2*a(i)
    end do
    end""")
    assert outer >= inner


def test_a_copy_of_many_axes_ranks_below_the_physics():
    copy, _, physics, *_ = work("""subroutine s(a, b, t, n)
    real a(:, :, :, :, :), b(:, :, :), t(:, :, :)
    do m = 1, n
      do l = 1, n
        a(:, :, :, l, m) = b
      end do
    end do
    do k = 1, n
      do j = 1, n
        do i = 1, n
          x = exp(-t(i, j, k)/(b(i, j, k) + 1))*sqrt(t(i, j, k)) + log(b(i, j, k))*t(i, j, k)**2
          y = x*x*(3 - 2*x) + max(x, b(i, j, k))/(1 + abs(x)) + sin(x)*cos(x) + x/(x + 2)
          t(i, j, k) = t(i, j, k) + y*(1 - y)*(b(i, j, k) - x)/(1 + y*y)
        end do
      end do
    end do
    end""")
    assert physics > copy


def test_a_size_is_followed_from_the_caller():
    particles, grid, _ = work("""parameter (npx = 3000)
    np = npx*npx; nx = 2**5
    call step(np, nx)
    end
    subroutine step(nop, n)
    do j = 1, nop
      s = s + j
    end do
    do k = 1, n
      do j = 1, n
        s = s + j*k
      end do
    end do
    end""")
    assert particles >= 9e6 > 1000 * grid


def test_a_kernel_behind_a_binding_ranks_above_the_set_up():
    _, setup, _, kernel, _ = work("""module m
    type :: model
    contains
      procedure :: energy
    end type
    contains
    subroutine run(it, a, n)
      class(model) :: it
      real a(n, n)
      do k = 1, n
        call fill(a, n); call it%energy(a, n)
      end do
    end
    subroutine fill(a, n)
      real a(n, n)
      do j = 1, n; do i = 1, n; a(i, j) = i; end do; end do
    end
    subroutine energy(it, a, n)
      class(model) :: it
      real a(n, n)
      do j = 1, n; do i = 1, n; a(i, j) = exp(a(i, j))*a(i, j) + 1; end do; end do
    end
    end""")
    assert kernel > setup


def test_what_an_error_calls_ranks_below_the_physics():
    dump, _, step, *_ = work("""subroutine dump(a, n)
    real a(n, n)
    do j = 1, n; do i = 1, n; print *, a(i, j); end do; end do
    end
    subroutine step(a, n)
    real a(n, n)
    do j = 1, n; do i = 1, n
      a(i, j) = a(i, j)*2 + 1
      if (a(i, j) < 0) then
        call dump(a, n); stop
      end if
    end do; end do
    end""")
    assert dump < step < 1e7


def test_a_long_chain_of_calls_does_not_grow_without_measure():
    chain = "".join(
        f"subroutine s{k}(x, n)\ndo i = 1, n\nx = x + 1\ncall s{k + 1}(x, n)\nend do\nend\n"
        for k in range(8)
    )
    found = work(chain)
    assert found == sorted(found, reverse=True)
    assert 1e10 < found[0] < 1e13
