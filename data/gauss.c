/* Solves a linear system by Gaussian elimination, and prints how far off the answer is. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* One column step on an augmented matrix. */
void elim(int n, double a[n][n + 1], int i)
{
    double m;
    for (int k = i + 1; k < n; k++) {
        m = a[k][i] / a[i][i];
        for (int j = i + 1; j <= n; j++)
            a[k][j] = a[k][j] - m * a[i][j];
    }
}

void back_substitute(int n, double a[n][n + 1], double *x)
{
    for (int i = n - 1; i >= 0; i--) {
        x[i] = a[i][n] / a[i][i];
        for (int k = 0; k < i; k++)
            a[k][n] -= a[k][i] * x[i];
    }
}

int main(void)
{
    int n = 500;
    double (*a)[n + 1] = malloc(n * sizeof *a);
    double *x = malloc(n * sizeof *x);
    double error = 0;

    /* The last column is the sum of the others, so every unknown is 1. */
    for (int i = 0; i < n; i++) {
        a[i][n] = 0;
        for (int j = 0; j < n; j++) {
            a[i][j] = i == j ? n : 1.0 / (1 + abs(i - j));
            a[i][n] += a[i][j];
        }
    }
    for (int i = 0; i < n - 1; i++)
        elim(n, a, i);
    back_substitute(n, a, x);
    for (int i = 0; i < n; i++)
        error = fmax(error, fabs(x[i] - 1));
    printf("largest error: %.1e\n", error);
    free(x);
    free(a);
    return 0;
}
