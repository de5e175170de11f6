#include <stdio.h>
static double v[41][32][21], weight[31][21];

static void weigh(int k, int n) {
  for (int j = 1; j <= n; j++)
    for (int i = 1; i <= 20; i++)
      weight[j][i] = 1.0 / k + 1.0 / (i + j);
}

static void sweep(int k, int n) {
  for (int j = 1; j <= n; j++) {
    for (int i = 1; i <= 20; i++)
      v[k][j][i] = weight[j][i] + (v[k][j][i - 1] + v[k][j - 1][i] + v[k - 1][j - 1][i]) / 3;
  }
}

int main(void) {
  for (int k = 1; k <= 40; k++) {
    weigh(k, 30);
    sweep(k, 30);
  }
  printf("%.17g %.17g\n", v[40][30][20], v[9][17][3]);
}
/* holds: #pragma omp for schedule(static) ordered nowait */
