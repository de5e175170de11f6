#include <stdio.h>
#include <stdlib.h>
typedef struct { int *cells, **rows, *seen; } Grid;
static void *checked(size_t bytes) {
  void *block = calloc(bytes, 1);
  if (!block) exit(1);
  return block;
}
static void deposit(Grid *g, const int *at, int n) {
  int *own = checked(8 * sizeof *own);
  for (int i = 0; i < n; i++) {
    g->cells[at[i] % 8] += i % 5;
    g->rows[at[i] % 2][at[i] % 3]++;
    own[at[i] % 7] -= 2;
  }
  for (int k = 0; k < n; k++) {
    g->seen[at[k] % 8] += 1;
    own[k % 8] += g->seen[0] % 3;
  }
  printf("%d %d %d %d\n", g->cells[3], g->rows[1][2], own[5], g->seen[2]);
}
int main(void) {
  static int at[90000];
  int *all = checked(4 * sizeof *all);
  Grid g;
  g.cells = checked(32), g.rows = checked(2 * sizeof(int *)), g.seen = checked(32);
  g.rows[0] = all, g.rows[1] = all + 1;
  for (int j = 0; j < 90000; j++) at[j] = j % 1000 * 7;
  deposit(&g, at, 90000);
  return 0;
}
/* holds: omp atomic */
