/* Which pointers may overlap, and what keeps them apart. */
#include <stdlib.h>
#include <string.h>

void parameters(double *a, double *b, int n)
{
    for (int i = 0; i < n; i++)  // fixable guard(a + n <= b || b + n <= a)
        a[i] = b[i];
    for (int i = 0; i < n; i++)  // parallel
        a[i] = 2 * a[i];
    for (int i = 1; i < n - 1; i++)  // fixable guard(a + n - 1 <= b || b + n <= a + 1)
        a[i] = b[i - 1] + b[i + 1];
}

void restricted(double *restrict a, double *b, int n, int which)
{
    for (int i = 0; i < n; i++)  // parallel
        a[i] = b[i + 1];
    double *made = which ? a : b;
    for (int i = 0; i < n; i++)  // fixable guard(a + n <= made + 1 || made + n + 1 <= a)
        a[i] = made[i + 1];
}

void types(float *a, int *k, char *bytes, int n)
{
    for (int i = 0; i < n; i++)  // parallel
        a[i] = k[i + 1];
    for (int i = 0; i < n; i++)  // fixable guard((char *)(a + n) <= (char *)bytes || (char *)(bytes + n) <= (char *)a)
        a[i] = bytes[i];
}

void extent_unknown(double *a, double *b, int *k, int n)
{
    for (int i = 0; i < n; i++)  // unknown 'a' and 'b' may share storage
        a[i] = b[k[i]];
}

void allocated(int n)
{
    double *a = malloc(n * sizeof *a), *b = calloc(n, sizeof(double)), *c = a + 1;
    for (int i = 0; i < n; i++)  // parallel
        a[i] = b[n - 1 - i];
    for (int i = 0; i < n - 1; i++)  // serial flow dependence on a
        c[i] = a[i];
}

static void *checked(size_t size)
{
    void *block = malloc(size);
    if (!block)
        abort();
    return block;
}

static void shift(double *to, const double *from, int n)
{
    for (int i = 0; i < n; i++)  // parallel
        to[i] = from[i + 1];
}

static void relay(double *to, double *from, int n) { shift(to, from, n); }

static void in_place(double *to, const double *from, int n)
{
    for (int i = 0; i < n; i++)  // parallel
        to[i] = from[i];
    for (int i = 0; i < n; i++)  // serial
        to[i] = from[i + 1];
}

static void skewed(double *to, const double *from, int n)
{
    for (int i = 0; i < n; i++)  // fixable guard(from + n <= to || to + n <= from)
        to[i] = from[i];
}

static void handed_on(double *to, const double *from, int n)
{
    for (int i = 0; i < n; i++)  // fixable guard(from + n <= to || to + n <= from)
        to[i] = from[i];
}
void (*callback)(double *, const double *, int) = handed_on;

void call_sites(int n)
{
    double *a = checked(n * sizeof *a), *b = checked(n * sizeof *b);
    relay(a, b, n);
    relay(b, a, n);
    in_place(a, a, n);
    skewed(a + 1, a, n);
    handed_on(a, b, n);
    for (int i = 0; i < n; i++)  // parallel
        a[i] = b[i + 1];
}

void rows(double **a, int n, int m)
{
    for (int i = 0; i < n; i++)  // unknown two rows of 'a' may overlap
        for (int j = 0; j < m; j++)  // parallel
            a[i][j] = 0;
    for (int i = 1; i < n; i++)
        for (int j = 0; j < m; j++)  // fixable guard(m <= 0 || a[i - 1] + m <= a[i] || a[i] + m <= a[i - 1])
            a[i][j] = a[i - 1][j];
    for (int i = 0; i < n; i++) {  // unknown
        double *row = a[i];
        row[0] = 1;
    }
    double sum = 0;
    for (int i = 0; i < n; i++) {  // fixable reduction(+:sum)
        const double *row = a[i];
        sum += row[0];
    }
}

void stated_rows(double **a, int n, int m)
{
    /* naraview: assume noalias(a) */
    for (int i = 0; i < n; i++)  // parallel
        for (int j = 0; j < m; j++)
            a[i][j] = 0;
    for (int i = 1; i < n; i++)  // refused
        a[i][0] = a[i - 1][0];
}

struct grid { int n; double step, *u, *v; };

void members(struct grid *g)
{
    for (int i = 0; i < g->n; i++)  // fixable guard(g->n <= 0 || g->u + g->n <= g->v || g->v + g->n <= g->u)
        g->u[i] = g->v[i];
    double *old = g->u;
    g->u++;
    for (int i = 0; i < 9; i++)  // refused
        old[i] = g->u[i];
}

static void make(struct grid *g, int n)
{
    g->u = checked(n * sizeof(double));
    g->v = checked(n * sizeof(double));
    g->n = n;
}

void constructed(int n)
{
    struct grid one, other;
    make(&one, n);
    make(&other, n);
    for (int i = 0; i < n; i++)  // parallel
        one.u[i] = other.u[i + 1] + one.v[i + 1];
    struct grid twin;
    memcpy(&twin, &one, sizeof one);
    for (int i = 0; i < 9; i++)  // fixable guard(one.u + 9 <= twin.u + 1 || twin.u + 10 <= one.u)
        one.u[i] = twin.u[i + 1];
}

static double table[100], hidden[100];
static double *cursor = table;

void globals(double *a)
{
    for (int i = 0; i < 50; i++)  // fixable guard(cursor + 50 <= table || table + 50 <= cursor)
        cursor[i] = table[i];
    for (int i = 0; i < 50; i++)  // parallel
        a[i] = hidden[i + 1];
}

void through_a_pointer(int n, int *restrict out)
{
    int count = 0, *counter = &count, work[2], *w = work;
    for (int i = 0; i < n; i++)  // serial
        ++*counter;
    for (int i = 0; i < n; i++) {  // serial
        w[0] = i;
        out[i] = w[0];
    }
}

void laundered(int n)
{
    double a[64];
    double *p = (double *)((unsigned long)a + 8);
    for (int i = 0; i < 9; i++)  // fixable guard(a + 9 <= p || p + 9 <= a)
        p[i] = a[i];
}

double *slot(int i);
static double *cell(double *base, int i) { return base + i / 2; }

void returned(double *a, int n)
{
    for (int i = 0; i < n; i++)  // refused
        *cell(a, i) = i;
    for (int i = 0; i < n; i++)  // refused
        slot(i)[i] = 0;
}
