/* Writes that hide behind calls, casts and names. */
#include <stdlib.h>
#include <string.h>
#include <stdarg.h>
struct in { int k; double v[4]; }; struct out { struct in a, b; double *p; };
static double G[100]; static double *gp; static int gi;
static void setp(double **pp, double *v) { *pp = v; }
static void keep(double *v) { gp = v; }
static void usegp(int i) { gp[i + 1] = gp[i]; }
static void wr(int i, ...) { va_list l; va_start(l, i); double *p = va_arg(l, double *); p[i + 1] = p[i]; va_end(l); }
static void rec(double *a, double *b, int n) { if (n > 9) rec(a + 1, a, n - 1);
  for (int i = 0; i < n; i++) a[i] = b[i]; }  // fixable guard(a + n <= b || b + n <= a)
static void bumpi(void) { gi++; }
static void byval(struct out o, int i) { o.p[i + 1] = o.p[i]; }
static void bytes(void *v, int i) { ((double *)v)[i + 1] = ((double *)v)[i]; }
static int next(int *k) { return (*k)++; }
static void back(struct in *b) { b[-1].k = b->k; }
static double *id(double *p) { return p; }
static void rot(void) { gp++; }
void t1(int n, struct out *o, double *restrict r) {
  double a[100], b[100], *p = b, t; int k = 0;
  setp(&p, a + 1);
  for (int i = 0; i < 9; i++) p[i] = a[i];  // fixable guard(a + 9 <= p || p + 9 <= a)
  keep(a);
  for (int i = 0; i < 9; i++) usegp(i);  // serial
  for (int i = 0; i < 9; i++) wr(i, b);  // refused
  rec(a, G, n);
  for (gi = 0; gi < 9; gi++) { a[gi] = 0; bumpi(); }  // refused
  for (int i = 0; i < 9; i++) byval(*o, i);  // refused
  for (int i = 0; i < 9; i++) bytes(b, i);  // refused
  for (int i = 0; i < 9; i++) a[next(&k) % 2] = i;  // refused
  struct in s[9];
  for (int i = 1; i < 9; i++) back(&s[i]);  // serial
  for (int i = 0; i < 9; i++) id(b)[i + 1] = b[i];  // refused
  for (int i = 0; i < 9; i++) { gp[-i] = i; rot(); }  // refused
  for (int i = 0; i < 9; i++) { int *q = &i; a[i] = 0; ++*q; }  // refused
  for (int i = 0; i < 9; i++) { next(&i); a[i] = 0; }  // refused
  for (int i = 0; i < 9; i++) { r[i] = 1; keep(r); gp[i + 1] = 2; }  // refused
  for (int i = 0; i < 9; i++) { double *q = i ? &t : a; *q = i; }  // refused
  for (int i = 0; i < 9; i++) { double *q = a; q += i & 1; *q = i; }  // refused
  for (int i = 0; i < 9; i++) { o->a.v[0] = o->b.v[i & 3]; r[i] = o->a.v[0]; }  // refused
  for (int i = 0; i < 9; i++) { s[i].k = 0; memset(&s[i].v, 0, sizeof s[i]); }  // refused
  for (int i = 0; i < 9; i++) { t = i; keep(&t); r[i] = *gp; }  // refused
  for (int i = 0; i < 9; i++) { double *q = alloca(8); *q = i; r[i] = *q; }  // parallel
  for (int i = 0; i < 9; i++) { int i = 3; a[i] = n; }  // refused
  for (int i = 0; i < 9; i++) { int n = i / 2; a[n] = i; }  // serial
  for (int i = 0; i < 9; i++) { _Bool z = i; a[z] = i; }  // refused
  for (int i = 0; i < 9; i++) { float f = i / 2.0f; a[(int)f] = i; }  // refused
  for (int i = 0; i < 9; i++) a[i >> 1] = i;  // serial
  for (int i = 0; i < 9; i++) a[!i + (i > 3)] = i;  // refused
  for (int i = 0; i < 9; i++) a[i] = (k = k || i, 1) + k;  // refused
  for (int i = 0; i < 9; i++) { double m[2][n]; m[0][0] = i; r[i] = m[0][0]; }  // parallel
}
void t2(double *a, int n) {
  double *q = a, *w = malloc(8 * n), *z = w;
  for (int i = 0; i < n; i++) { *q = i; if (i & 1) q++; }  // refused
  w = realloc(w, 16 * n);
  for (int i = 0; i < n; i++) w[i] = z[i + 1];  // fixable guard(w + n <= z + 1 || z + n + 1 <= w)
  for (int i = 0; i < n; i++) { a[0] = i; a++; a--; }  // serial
  unsigned char s = 0; signed char c = 0; _Bool b = 0; int m = 0;
  for (int i = 0; i < n; i++) s += i;  // fixable reduction(+:s)
  for (int i = 0; i < n; i++) b += i;  // refused
  for (int i = 0; i < n; i++) c = c > i ? c : i;  // refused
  for (int i = 0; i < n; i++) m = i - m;  // refused
  for (int i = 0; i < n; i++) m = (char)m + i;  // refused
  for (int i = 0; i < n; i++) m = (short)(m + i);  // refused
  unsigned u = 0; float f = 0;
  for (int i = 0; i < n; i++) m = m > (unsigned)i ? m : (unsigned)i;  // refused
  for (int i = 0; i < n; i++) u = (unsigned char)(u * i);  // refused
  for (int i = 0; i < n; i++) s = s > i ? s : i;  // refused
  for (int i = 0; i < n; i++) m = m % 7 + i;  // refused
  a[0] = s + b + c + m + u + f;
}
struct port { volatile int ready; } port;
static int poll(void) { return port.ready; }
static int spend(int *budget) { return (*budget)--; }
void t3(int n, int *restrict k, double *restrict a) {
  static int w[9][9];
  double t = 0;
  for (int i = 0; i < n; i++) k[i] = poll();  // serial volatile
  for (int i = 0; i < 4; i++) *(long *)&w[i + 5][2] = *(long *)&w[i + 4][2];  // refused
  for (int i = 0; i < n; i++) {  // refused
    for (double x = 0; x < a[i]; x += 1) t = x;
    a[i] = t;
  }
  for (int i = 0; i < n; i++) {  // refused
    int budget = k[i];
    for (int j = 0; j < spend(&budget); j++) t = j;
    a[i] = t;
  }
}
