"""Each construct and clause, in a sound form and in a faulty one. `|` starts a line."""
# ruff: noqa: E501

import re
import subprocess

import pytest

from tests.analysis.audit.auditing import audited, findings_in, gravest

C = """#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
int a[100], b[100], m[10][10], x, y, own; omp_lock_t l, locks[100]; void unseen(void);
#pragma omp threadprivate(own)
int me(void) { return omp_get_thread_num(); }
void wait(void) {
#pragma omp barrier
}
void spawn(int *p) {
#pragma omp task
  ++*p;
}
void fill(int *p) {
#pragma omp for nowait
  for (int i = 0; i < 100; i++) p[i] = i;
}
int f(int n) { int t = 0, s = 0, k = 0, *p;
BODY
return s; }
"""
FORTRAN = """subroutine f(n, a, b, s)
use omp_lib
integer :: n, i, j, k, t
real, target :: b(n, n)
real :: a(n), w(9), u
real, intent(out) :: s
real, pointer :: p(:)
logical :: failed
BODY
end
"""
EACH = "for (int i = 0; i < 99; i++)"
ONE = "#parallel|#single|"


def in_c(body):
    lines = (re.sub("^#(?!pragma)", "#pragma omp ", line) for line in body.split("|"))
    return C.replace("BODY", "\n".join(lines).replace("EACH", EACH))


def in_fortran(body):
    lines = (re.sub("^#", "!$omp ", line) for line in body.split("|"))
    return FORTRAN.replace("BODY", "\n".join(lines))


C_CASES = """
safe     #parallel private(t)|{|#master|x = 1;|#barrier|t = x;|}
race     #parallel private(t)|{|#master|x = 1;|t = x;|}
race     #parallel private(t)|{|#single nowait|x = 1;|if (n) {|#barrier|}|t = x;|}
safe     #parallel private(t)|{|#single nowait|x = 1;|if (n) {|#barrier|} else {|#barrier|}|t = x;|}
race     #parallel private(t)|{|if (n) {|#barrier|} else {|#single nowait|x = 1;|t = x;}|}
race     #parallel|for (int r = 0; r < 9; r++) {|#single|x = r;|a[me()] = x;|}
safe     #parallel|for (int r = 0; r < 9; r++) {|#single|x = r;|a[me()] = x;|wait();|}
race     #parallel|a[me() / 2] = 1;
race     #parallel|a[me()] = a[me() + 1];
safe     #parallel num_threads(2)|a[me()] = a[me() + 2];
safe     #parallel if(0)|x++;
safe     #parallel|{ fill(a); wait();|#for|EACH b[i] = a[99 - i];|}
race     #parallel|{ fill(a);|#for|EACH b[i] = a[99 - i];|}
safe     #parallel|{|#for schedule(static) nowait|EACH a[i] = 1;|#for schedule(static)|EACH b[i] = a[i];|}
unproven #parallel|{|#for nowait|EACH a[i] = 1;|#for|EACH b[i] = a[i];|}
race     #parallel|{|#for schedule(static) nowait|EACH a[i] = 1;|#for schedule(dynamic)|EACH b[i] = a[i];|}
race     #parallel|{|#for schedule(static) nowait|EACH a[i] = 1;|#for schedule(static)|for (int i = 0; i < 9; i++) b[i] = a[i];|}
safe     #parallel|{|#single|k = n * n % 7 > 2 ? rand() : 0;|#for|EACH a[i + k] = 0;|}
unproven #parallel for private(k)|EACH {|#critical|x = i;|#critical|k = x;|a[k] = i; }
unproven #parallel firstprivate(k)|{|#single|k = 1;|a[2 * me() + 2 * k] = 1;|}
race     #parallel for|EACH {|#atomic|x += y;|#atomic|y++; }
safe     #parallel for private(k)|EACH {|#atomic capture|k = x++;|b[i] = k; }
race     #parallel for|EACH {|#atomic|x++;|#critical|x++; }
safe     #parallel for|EACH { omp_set_lock(&locks[i / 2]); a[i / 2]++; omp_unset_lock(&locks[i / 2]); }
race     #parallel for|EACH { omp_set_lock(&locks[i]); a[i / 2]++; omp_unset_lock(&locks[i]); }
race     #parallel for|EACH { omp_set_lock(&l); omp_unset_lock(&l); x++; }
race     #parallel for|EACH { if (i) omp_set_lock(&l); x++; if (i) omp_unset_lock(&l); }
race     #parallel for private(l)|EACH { omp_set_lock(&l); x++; omp_unset_lock(&l); }
safe     #parallel for ordered|EACH { a[i + 1] = i;|#ordered|x += a[i]; }
race     #parallel for ordered|EACH {|#ordered|x++;|a[i + 1] = a[i]; }
safe     #parallel for ordered(1)|EACH {|#ordered depend(sink: i - 1)|a[i + 1] = a[i];|#ordered depend(source)|}
unproven #parallel for ordered(1)|EACH {|#ordered depend(sink: i - 2)|a[i + 1] = a[i];|#ordered depend(source)|}
safe     #parallel sections|{|x = 1;|#section|y = 1;|}
race     #parallel sections|{|x = 1;|#section|y = x;|}
race     #parallel sections|{|#section|while (1) x++;|#section|x = 0;|}
safe     #simd|EACH a[i] = a[i + 1];
race     #simd|EACH a[i + 1] = a[i];
race     #simd|EACH s += a[i];
race     #parallel for simd|EACH b[me()] += a[i];
race     ONE{ spawn(&x); y = x; }
safe     ONE{ spawn(&x);|#taskwait|y = x; }
race     ONE EACH spawn(&a[i / 2]);
safe     ONE EACH spawn(&a[i]);
safe     ONE EACH {|#task depend(in: a[i]) depend(out: a[i + 1])|a[i + 1] = a[i]; }
race     ONE EACH {|#task depend(out: a[i + 1])|a[i + 1] = a[i]; }
safe     ONE{|#task depend(out: x)|t = x = 1;|#task depend(in: x) depend(out: y)|y = x;|#task depend(in: y)|t = y;|}
race     ONE{|#critical|{|#task|x++;|}|#critical|x++;|}
race     ONE{|#taskloop nogroup|EACH a[i] = 1;|x = a[3];|}
safe     ONE{|#taskloop|EACH a[i] = 1;|x = a[3];|}
safe     #parallel for reduction(max: s)|EACH s = a[i] > s ? a[i] : s;
clause   #parallel for reduction(+: s)|EACH { s += a[i]; b[i] = s; }
clause   #parallel for reduction(+: s)|EACH s = a[i];
clause   #parallel for reduction(+: s)|EACH s = a[i] - s;
safe     #parallel for reduction(+: a[0:4])|EACH a[i % 4]++;
clause   #parallel for lastprivate(s)|EACH if (a[i]) s = i;
safe     #parallel for lastprivate(conditional: s)|EACH if (a[i]) s = i;
clause   #parallel for firstprivate(s)|EACH s += a[i];
clause   #parallel for|for (s = 0; s < 9; s++) a[s] = 0;
clause   #parallel private(t)|{|#single|t = 1;|a[me()] = t;|}
safe     #parallel private(t)|{|#single copyprivate(t)|t = 1;|a[me()] = t;|}
clause   #parallel for private(t)|EACH { if (b[i]) t = 1; a[i] = t; }
clause   own = 2;|#parallel for|EACH a[i] = own;
safe     own = 2;|#parallel for copyin(own)|EACH a[i] = own;
safe     #parallel private(p)|{ p = malloc(8); p[0] = 1; a[me()] = p[0]; free(p); }
race     p = malloc(8);|#parallel firstprivate(p)|p[0] = 1;
clause   p = malloc(400);|#target teams distribute|EACH p[i] = 1;
safe     p = malloc(400);|#target teams distribute map(from: p[0:99])|EACH p[i] = 1;
clause   #target teams distribute map(tofrom: a[0:50])|EACH a[i] = 1;
clause   #target teams distribute map(from: a)|EACH a[i]++;
clause   #target teams distribute map(to: a)|EACH a[i]++;|s = a[1];
clause   #target|s = a[1];
safe     #target data map(tofrom: a)|{|#target teams distribute map(to: a)|EACH a[i]++;|}|s = a[1];
race     #target teams distribute parallel for|EACH {|#critical|a[0]++; }
race     #target nowait map(a)|a[0] = 1;|#target map(a)|a[0] = 2;
race     #pragma acc parallel|{|#pragma acc loop|EACH a[i] = 1;|#pragma acc loop|EACH b[i] = a[i + 1];|}
safe     #pragma acc parallel loop|EACH { t = a[i]; b[i] = t; }
safe     #pragma acc kernels loop|EACH a[i + 1] = a[i];
race     #pragma acc kernels loop independent|EACH a[i + 1] = a[i];
warning  #parallel for|EACH if (a[i] < 0) x = 1;
race     #parallel for|EACH if (a[i] < 0) x = i;
race     #parallel for|EACH { if (a[i] < 0) t = 1; else t = 2; b[i] = t; }
unproven #parallel for|EACH printf("%d", i);
unproven #parallel for|EACH unseen();
unproven #parallel for|for (int i = 0; i < 9; i++) for (int j = 0; j < n; j++) a[i * x + j] = 0;
race     #parallel for|for (int i = 0; i < 9; i++) for (int j = 0; j <= n; j++) a[i * n + j] = 0;
race     if (0) {|#parallel for|EACH x++; }
unproven #task shared(t)|t++;
race     #parallel|{|#for simd schedule(static) nowait|EACH a[i] = 1;|#for schedule(static)|EACH b[i] = a[i];|}
race     #parallel|{|#loop bind(thread)|EACH a[i] = me();|}
race     #pragma acc parallel num_gangs(4)|a[0]++;
race     ONE for (k = 0; k < 9; k++) {|#task|a[k] = 1;|}
safe     ONE for (k = 0; k < 9; k++) {|#task firstprivate(k)|a[k] = 1;|}
safe     ONE{|#taskgroup task_reduction(+: s)|{|#task in_reduction(+: s)|s++;|#task in_reduction(+: s)|s++;|}|}
race     ONE{|#taskgroup task_reduction(+: s)|{|#task in_reduction(+: s)|s++;|#task|s++;|}|}
safe     ONE{|#task depend(inout: y)|x = 1;|#task depend(inout: y)|x = 2;|}
clause   #target data map(to: a)|{|#target teams distribute|EACH a[i]++;|}|s = a[1];
clause   #target data map(from: a)|{|#target teams distribute|EACH a[i]++;|}
safe     #target data map(from: a)|{|#target|a[0] = 1;|#target|a[0]++;|}|s = a[0];
clause   #target data map(a[0:50])|{|#target teams distribute|EACH a[i]++;|}
unproven #target data map(a)|{|#target|a[0]++;|s = a[0];|}
safe     #target data map(to: a)|{|#target|a[0]++;|#target update from(a)|s = a[0];|}
clause   #pragma acc data copyin(a)|{|#pragma acc parallel loop|EACH a[i]++;|}|s = a[1];
safe     #parallel for if(n > 98)|EACH p[i + n] = p[i];
race     #parallel for if(n > 2)|EACH a[i + n] = a[i];
safe     #parallel for if(n == 0)|EACH { if (n) x++; a[i] = 0; }
race     #parallel for simd if(parallel: n == 0)|EACH { if (n) x += a[i]; }
unchecked #parallel for collapse(2)|EACH a[i] = 0;
unchecked #parallel|{|#interop|}
"""
FORTRAN_CASES = """
safe     #parallel do|do i = 1, n|do j = 1, n|b(j, i) = 0|end do|end do
race     #parallel|#workshare|a = 1|#end workshare nowait|#single|s = a(1)|#end single|#end parallel
safe     #parallel|#workshare|a = 1|#end workshare|#single|s = a(1)|#end single|#end parallel
race     #parallel do|do i = 1, n|w = a(i)|b(1, i) = w(2)|end do
safe     #parallel do private(w)|do i = 1, n|w = a(i)|b(1, i) = w(2)|end do
safe     #parallel do private(p)|do i = 1, n|p => b(:, i)|p(2) = 0|end do
race     #parallel do private(p)|do i = 1, n|p => b(:, 1)|p(2) = i|end do
safe     #parallel private(p)|allocate(p(9))|p(1) = 0|deallocate(p)|#end parallel
safe     #parallel do|do i = 1, n|block|real :: v|v = a(i)|a(i) = v|end block|end do
safe     #parallel do|do i = 1, n|associate (v => a(i) + 1)|a(i) = v|end associate|end do
race     #parallel|if (n > 2) then|#master|s = 1|#end master|else|#barrier|end if|a(omp_get_thread_num() + 1) = s|#end parallel
safe     #parallel|select case (n)|case (1)|#single|s = 1|#end single|case default|#barrier|end select|a(omp_get_thread_num() + 1) = s|#end parallel
safe     do concurrent (i = 1:n)|u = a(i)|a(i) = u * u|end do
race     do concurrent (i = 1:n)|s = s + a(i)|end do
safe     do concurrent (i = 1:n) reduce(+: s)|s = s + a(i)|end do
race     do concurrent (i = 1:n, j = 1:n)|a(i) = b(i, j)|end do
race     do concurrent (i = 1:n)|s = a(i)|end do
warning  #parallel do|do i = 1, n|if (a(i) < 0) failed = .true.|end do|if (failed) stop
unproven associate (v => u)|#parallel do private(u)|do i = 1, n|v = i|a(i) = u|end do|end associate
safe     #parallel do private(u)|do i = 1, n|associate (v => u)|v = i|a(i) = u|end associate|end do
unproven #parallel do private(w)|do i = 1, n|do j = 1, k|w(j) = 0|end do|w(2) = w(2) + 1|a(i) = w(2)|end do
safe     #parallel do if(.not. failed)|do i = 1, n|if (failed) print *, i|a(i) = 0|end do
unchecked #parallel|s = 1
"""


def rows(table):
    return [tuple(line.split(maxsplit=1)) for line in table.strip().splitlines()]


@pytest.mark.parametrize(("status", "body"), rows(C_CASES))
def test_c(status, body):
    audits = audited(in_c(body.replace("ONE", ONE)), "f.c")
    start = C[: C.index("BODY")].count("\n")
    own = [audit for audit in audits if audit.line > start]
    assert gravest(own) == status, findings_in(own)


@pytest.mark.parametrize(("status", "body"), rows(FORTRAN_CASES))
def test_fortran(status, body):
    audits = audited(in_fortran(body), "f.f90")
    assert gravest(audits) == status, findings_in(audits)


LONG = "t = a[i]; k = t; b[i] = k; s += t;"


@pytest.mark.parametrize(
    ("name", "text", "added"),
    [
        ("f.c", in_c(f"#parallel for shared(t, a) // why|EACH {{ {LONG} }}"), "reduction(+:s)"),
        ("f.c", in_c("#parallel for private(s)|EACH s = a[i];"), "for lastprivate(s)"),
        ("f.c", in_c("#parallel for reduction(*: s)|EACH s += a[i];"), "for reduction(+:s)"),
        ("f.c", in_c("#parallel for|EACH { a[k] = 0; k += 1; }"), "linear(k:1)"),
        (
            "f.f90",
            in_fortran("#parallel do &|#& shared(u)|do i = 1, n|u = a(i)|a(i) = u|end do"),
            "",
        ),
        (
            "f.f",
            "      SUBROUTINE F(A, B)\r\n      REAL A(9), B(9)\r\n"
            f"C$OMP PARALLEL DO{' ' * 40}SHARED(A, T)\r\n      DO 1 I = 1, 9\r\n      T = A(I)\r\n"
            "    1 B(I) = T\r\n      END",
            "SHARED(A)\r\n+C$OMP& PRIVATE(t)\r\n",
        ),
    ],
)
def test_a_patch_compiles_and_is_safe(name, text, added, tmp_path):
    patches = {finding.patch for finding in findings_in(audited(text, name)) if finding.patch}
    (patch,) = patches
    assert added in patch
    (tmp_path / name).write_bytes(text.encode())
    subprocess.run(["patch", "-p0", "--binary"], input=patch.encode(), cwd=tmp_path, check=True)
    compiler = "gcc" if name == "f.c" else "gfortran"
    subprocess.run([compiler, "-fopenmp", "-fsyntax-only", name], cwd=tmp_path, check=True)
    again = audited((tmp_path / name).read_bytes().decode(), name)
    assert max(again, key=lambda audit: audit.line).status == "safe"
