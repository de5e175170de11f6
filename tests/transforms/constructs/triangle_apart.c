#include <stdio.h>
static void sums(int *to, const int *from, int blocks, int n, int row) {
  for (int b = 0; b < blocks; b++)
    for (int i = 0; i < n; i++)
      for (int k = 0; k <= i; k++) to[b * n + i] += from[(b * n + i) * row + k] % 7;
}
int main(void) {
  static int all[40000];
  for (int row = -2; row <= 2; row++)
    for (int at = 0; at < 36000; at += 4500) {
      unsigned check = 0;
      for (int j = 0; j < 40000; j++) all[j] = j % 11;
      sums(all + at, all + 20000, 100, 40, row);
      for (int j = 0; j < 40000; j++) check = 3 * check + all[j];
      printf("%u\n", check);
    }
  return 0;
}
/* holds: to + blocks*n <= from */
