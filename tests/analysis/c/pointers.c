/* Pointer arithmetic as subscripts. */
#include <stdlib.h>
#include <string.h>

void walking(double *restrict to, const double *restrict from, int n)
{
    for (int i = 0; i < n; i++)  // fixable induction(from, to)
        *to++ = *from++;
    for (double *p = to; p < to + n; p++)  // parallel
        *p = 0;
    for (double *p = to; p != to + n; ++p)  // serial flow dependence on to
        p[1] = *p;
    for (int i = 0; i < n; i++)  // serial flow dependence on to
        *(to + i + 1) = i[to];
}

void between(double *first, double *last)
{
    for (double *p = first; p < last; p++)  // parallel
        *p *= 2;
}

void backwards(double *p, int n, int k)
{
    for (int i = -n; i < n; i++)  // serial
        p[i * i] = 1;
    for (int i = 1; i < 9; i++)  // serial
        p[-i] = p[-i - 1];
}

void flattened(double *a, int n, int m, int lda)
{
    double *row;
    for (int i = 0; i < n; i++)  // parallel
        for (int j = 0; j < m; j++)  // parallel
            a[i * m + j] = 0;
    for (int i = 0; i < n; i++)  // fixable guard(lda >= m)
        for (int j = 0; j < m; j++)
            a[i * lda + j] = 0;
    for (int i = 0; i < n; i++)  // serial
        for (int j = 0; j <= m; j++)
            a[i * m + j] = 0;
    for (int i = 0; i < n; i++) {  // fixable private(row)
        row = a + i * m;
        for (int j = 0; j < m; j++)  // parallel
            row[j] = j;
    }
    double (*matrix)[m] = (double (*)[m])a;
    for (int i = 0; i < n; i++)  // parallel
        for (int j = 0; j < m; j++)
            matrix[i][j] = 0;
    for (int i = 1; i < n; i++)  // serial
        matrix[i][0] = a[(i - 1) * m];
}

static double square[8][8];

void past_the_row(int n)
{
    double *flat = &square[0][0];
    for (int i = 0; i < n; i++)  // fixable guard(n <= 8)
        flat[i] = square[1][0];
    for (int i = 0; i < 7; i++)  // serial
        for (int j = 0; j < 9; j++)
            square[i][j] = i;
    for (int i = 0; i < 8; i++) {  // parallel
        double *row = square[i];
        for (int j = 0; j < 8; j++)
            row[j] = 0;
    }
}

static void fill(double *v, int n) { for (int k = 0; k < n; k++) v[k] = k; }
static void set(double *v, double x) { *v = x; }
static void before(double *v) { v[-1] = v[0]; }
static void pass(double *v, int n) { fill(v, n); }

void through_calls(int n, double *restrict out)
{
    double t, work[8];
    for (int i = 0; i < 8; i++)  // parallel
        fill(square[i], 8);
    for (int i = 0; i < 7; i++)  // serial
        fill(square[i], 9);
    for (int i = 0; i < n; i++)  // serial
        pass(out + i, 2);
    for (int i = 0; i < n; i++)  // serial
        before(&out[i]);
    for (int i = 0; i < n; i++) {  // fixable private(t, work)
        set(&t, i);
        fill(work, 8);
        out[i] = t + work[3];
    }
}

void scratch(int n, double *out)
{
    double *kept = NULL, *work;
    for (int i = 0; i < n; i++) {  // fixable private(work)
        work = malloc(8 * sizeof *work);
        fill(work, 8);
        out[i] = work[1];
        free(work);
    }
    for (int i = 0; i < n; i++) {  // refused
        double *fresh = malloc(sizeof *fresh);
        *fresh = kept ? *kept : 0;
        kept = fresh;
    }
    double *shared = malloc(8 * sizeof *shared);
    for (int i = 0; i < n; i++) {  // serial
        shared[0] = i;
        out[i] = shared[0];
    }
}

struct node { struct node *next; double value; };

void list(struct node *head, struct node **heads, double *restrict sums, int n)
{
    for (struct node *p = head; p; p = p->next)  // serial
        p->value = 0;
    for (int i = 0; i < n; i++)  // parallel
        for (struct node *p = heads[i]; p; p = p->next)
            sums[i] += p->value;
    for (int i = 0; i < n; i++)  // unknown
        heads[i]->value = i;
}

struct point { double x, y; unsigned seen : 1, kept : 1; };
union word { float real; int whole; char bytes[4]; short halves[2]; };

void records(struct point *p, union word *w, int n)
{
    union word one;
    for (int i = 0; i < n; i++)  // parallel
        p[i].x = p[i + 1].y;
    for (int i = 0; i < n; i++)  // serial
        p[i] = p[i + 1];
    for (int i = 0; i < n; i++)  // refused
        p[i].seen = p[i + 1].kept;
    for (int i = 0; i < n; i++)  // refused
        w[i].real = w[i + 1].whole;
    for (int i = 0; i < n; i++)  // parallel
        w[i].real = w[i].whole;
    for (int i = 0; i < 2; i++)  // refused
        one.bytes[i] = one.halves[i];
    for (int i = 0; i < n; i++)  // refused
        fill(&p[i].y, 3);
}

void casts(double *a, int n)
{
    for (int i = 0; i < n; i++)  // refused
        ((char *)a)[i] = a[i];
    float *halves = (float *)a;
    for (int i = 0; i < n; i++)  // parallel
        halves[i] = 0;
    for (int i = 0; i < 4; i++)  // fixable guard((char *)(a + 4) <= (char *)halves || (char *)(halves + 4) <= (char *)a)
        halves[i] = a[i];
}

void library(double *restrict a, double *restrict b, char names[][16], int *restrict k, int n)
{
    for (int i = 0; i < n; i++)  // parallel
        memcpy(a + 4 * i, b, 4 * sizeof(double));
    for (int i = 0; i < n; i++)  // serial
        memset(a + 4 * i, 0, 5 * sizeof *a);
    for (int i = 0; i < n; i++)  // refused
        memset(a + i, 0, 9);
    for (int i = 0; i < n; i++)  // parallel
        k[i] = strlen(names[i]);
    for (int i = 0; i < n; i++)  // parallel
        strcpy(names[i], "none");
    for (int i = 0; i < n; i++)  // refused
        strcpy(names[0] + i, "none");
}
