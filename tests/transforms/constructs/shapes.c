#include <stdio.h>
int a[2][500], steps[500], b[200][200];
int main(void) {
  for (int k = 0; k < 2; k++)
    for (int i = 0; i < 500; i++) a[k][i] = k + i;
  for (int i = 1; i < 500; i++)
    for (long v = a[1][i]; v > 1; v = v % 2 ? 3 * v + 1 : v / 2) steps[i]++;
  for (int j = 1; j < 200; j++)
    for (int i = 0; i < 200; i++) b[i][j] = b[i][j - 1] + steps[i];
  printf("%d %d\n", steps[26], b[26][199]);
}
/* holds: omp for collapse(2) */
/* holds: schedule(dynamic */
/* holds: for (int i = 0; i < 200; i++) */
