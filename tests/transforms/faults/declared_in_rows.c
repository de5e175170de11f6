#include <stdio.h>
int c[20][20] = {{1, 2}};
int main(int n, char **v) {
  for (int i = 1; i <= 12 + n; i++)
    for (int j = 12 + n; j >= 1; --j) {
      int w[4];
      for (int p = 0; p < 4; p++) w[p] = c[j + 3][i + 3] + c[i + 3][j + 5] + p;
      c[j + 3][i + 3] = w[0] - w[3];
    }
  printf("%d\n", c[5][5]);
}
