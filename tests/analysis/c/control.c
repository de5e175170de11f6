/* Bounds, side effects, short circuits, jumps, and storage that lasts. */
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX(a, b) ((a) > (b) ? (a) : (b))

int limit;
static int own_limit;
static void shrink(void) { own_limit--; }
static int smaller(int a, int b) { return a < b ? a : b; }
int unseen(void);

void bounds(int *a, int *count, double *x, int n, int step)
{
    int i;
    for (i = 0; i < n; i++)  // serial
        n -= a[i];
    for (i = 0; i < n; i++)  // serial
        i += a[i];
    for (i = 0; i < *count; i++)  // unknown writing 'a' may change '*count'
        a[i] = 0;
    for (i = 0; i < *count; i++)  // parallel
        x[i] = 0;
    for (i = 0; i < a[0]; i++)  // unknown the body may change 'a'
        a[i] = 0;
    for (i = 0; i < limit; i++)  // unknown writing 'a' may change 'limit'
        a[i] = 0;
    for (i = 0; i < own_limit; i++)  // refused
        shrink();
    for (i = 0; i < unseen(); i++)  // unknown unseen
        x[i] = 0;
    for (i = 0; i < smaller(n, 9); i++)  // parallel
        x[i] = 0;
    for (i = 0; i < n - i; i++)  // serial
        x[i] = 0;
    for (i = 0; i < n; i += step)  // parallel
        x[i] = 0;
    for (i = n; 0 < i; i = i - 2)  // parallel
        x[i] = x[i - 1];
    for (i = 1; i < n; i *= 2)  // serial
        x[i] = 0;
    for (double t = 0; t < 1; t += 0.1)  // unknown rounding
        a[(int)(10 * t)] = 0;
    for (int j = 0, k = 0; j < n; j++, k += 2)  // fixable induction(k)
        x[k] = 0;
}

int index_outlives(double *x, int n)
{
    int i, j = 0;
    for (i = 0; i < n; i++)  // fixable lastprivate(i)
        x[i] = 0;
    for (int k = 0; k < n; k++)  // serial
        for (; j < k; j++)
            x[k] = j;
    return i;
}

void effects(int *restrict a, int *restrict b, int n)
{
    int k = 0, t = 0, u;
    for (int i = 0; i < n; i++)  // fixable induction(k)
        a[k++] = b[i];
    for (int i = 0; i < n; i++)  // refused
        b[i] > 0 && (a[k++] = 1);
    for (int i = 0; i < n; i++)  // serial
        b[i] > 0 && (b[i] = k++);
    for (int i = 0; i < n; i++)  // serial
        b[i] = b[i] > 0 ? a[k++] : 0;
    for (int i = 0; i < n; i++)  // serial
        a[i] = t += b[i];
    for (int i = 0; i < n; i++)  // serial
        a[i] = -t++ * (t = b[i], 1) + a[i + 1]--;
    for (int i = 0; i < n; i++)  // fixable lastprivate(u)
        a[i] = (u = b[i], u * u);
    for (int i = 0; i < n; i++) {  // serial
        b[i] || (u = i);
        a[i] = u;
    }
    for (int i = 0; i < n; i++)  // parallel
        a[i] = sizeof(t++);
    for (int i = 0; i < n; i++)  // parallel
        a[i] = i < 0 && a[i - 1] ? a[i + 1] : 0;
    for (int i = 0; i < n; i++)  // serial
        a[i] = (k) - a[i + 1] * 2;
}

double reductions(const double *x, const int *a, int n)
{
    double sum = 0, top = 0, low = 0, first = 0;
    int all = 1, bits = 0, cut = 0, place = 0;
    for (int i = 0; i < n; i++) {  // fixable reduction(+:sum) reduction(max:top) reduction(min:low)
        sum -= sqrt(x[i]);
        top = MAX(top, x[i]);
        low = fmin(low, x[i]);
    }
    for (int i = 0; i < n; i++) {  // fixable reduction(and:all) reduction(ieor:bits)
        all = all && a[i] > 0;
        bits ^= a[i];
    }
    for (int i = 0; i < n; i++)  // serial
        cut += x[i];
    for (int i = 0; i < n; i++)  // serial
        if (x[i] > first) {
            first = x[i];
            place = i;
        }
    return sum + top + low + all + bits + cut + place;
}

static int ticket(void)
{
    static int next;
    return next++;
}

void lasting(int *restrict a, volatile int *restrict port, int n)
{
    volatile int flag = 0;
    for (int i = 0; i < n; i++)  // serial next
        a[i] = ticket();
    for (int i = 0; i < n; i++) {  // serial seen
        static int seen = 0;
        a[i] = seen;
        seen = i;
    }
    for (int i = 0; i < n; i++) {  // parallel
        int fresh = 0, pair[2] = {i, 1};
        a[i] = fresh++ + pair[0];
    }
    for (int i = 0; i < n; i++)  // serial volatile
        port[i] = 0;
    for (int i = 0; i < n; i++)  // serial volatile
        a[i] = flag;
    for (int i = 0; i < n; i++)  // serial volatile
        (void)*port;
    for (int i = 0; i < n; i++)  // serial rand
        a[i] = rand();
    for (int i = 0; i < n; i++)  // serial printf
        printf("%d\n", a[i]);
    for (int i = 0; i < n; i++)  // serial stop
        assert(a[i] > 0);
}

int jumps(int *restrict a, int *restrict b, int n)
{
    int t = 0;
    for (int i = 0; i < n; i++) {  // fixable private(t)
        switch (b[i]) {
        case 0: t = 1; break;
        case 1: continue;
        default: t = 2;
        }
        a[i] = t;
    }
    t = 0;
    for (int i = 0; i < n; i++)  // serial
        switch (b[i]) {
        case 0: t = i;
        case 1: a[i] = t;
        }
    for (int i = 0; i < n; i++)  // serial jump
        if (a[i]) break;
    for (int i = 0; i < n; i++)  // serial jump
        if (a[i]) return i;
    for (int i = 0; i < n; i++) {  // parallel
        do { if (b[i]) break; a[i] = 0; } while (0);
        for (int j = 0; j < n; j++)  // serial jump
            if (b[j]) goto next;
        a[i] = 1;
    next:;
    }
    while (n--)  // serial
        a[n] = 0;
    do  // serial
        a[t] = 0;
    while (++t < 9);
    return 0;
}

int any_negative(const int *a, int n) {
    int found = 0, last = 0;
    for (int i = 0; i < n; i++)  // fixable reduction(or:found)
        if (a[i] < 0) found = 1;
    for (int i = 0; i < n; i++)  // serial
        if (a[i] < 0) last = 1; else if (a[i]) last = 0;
    return found + last;
}
