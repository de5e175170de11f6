#include <stdio.h>
#include <stdlib.h>
static double factors[9] = {8, 1, 2, 3, 4, 5, 6, 7, 8}, a[30][10];

static void scale(double *x, int n) {
  if (n > (int)factors[0]) exit(3);
  for (int i = 0; i < n; i++) x[i] += factors[i + 1];
}

static void rows(int m) {
  for (int j = 0; j < 30; j++) {
    scale(a[j], m);
    a[j][9] = factors[m];
  }
}

int main(void) {
  rows(7);
  printf("%g %g\n", a[29][6], a[3][9]);
}
/* holds: (long)factors[0] >= m */
