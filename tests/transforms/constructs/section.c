#include <stdio.h>
static void add_rows(int *restrict sums, int rows[][50], int n, int m) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) sums[j] += rows[i][j] + i;
}
int table[999][50], totals[50];
int main(void) {
  add_rows(totals, table, 999, 50);
  add_rows(0, table, 999, 0);
  printf("%d\n", totals[49]);
}
/* holds: reduction(+:sums[:m]) */
