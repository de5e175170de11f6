#include <stdio.h>
static int rows[50][32];

static void pass(const int *x, int *y, int level, int m) {
  int width = 1 << level, blocks = 1 << (m - level - 1), half = (1 << m) / 2;
  for (int i = 0; i < blocks; i++)
    for (int j = 0; j < width; j++) {
      y[2 * i * width + j] = x[i * width + j] + x[i * width + j + half];
      y[2 * i * width + j + width] = x[i * width + j] - x[i * width + j + half];
    }
}

int main(int argc, char **argv) {
  int n = 33 - argc, m = 0, x[32], y[32];
  while (1 << m < n) m++;
  for (int k = 0; k < 50; k++) {
    for (int i = 0; i < 32; i++) x[i] = (i * i + k) % 17;
    for (int level = 0; level < m; level++) {
      pass(x, y, level, m);
      for (int i = 0; i < n; i++) x[i] = y[i];
    }
    for (int i = 0; i < 32; i++) rows[k][i] = x[i];
  }
  for (int k = 0; k < 1600; k++) printf("%d ", rows[k / 32][k % 32]);
}
/* holds: firstprivate(y) */
