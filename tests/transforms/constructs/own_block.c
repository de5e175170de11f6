#include <stdio.h>
#include <stdlib.h>
static double *kept, x[400][300], out[400];
static void fill(double *w, int i, int m) {
  for (int j = 0; j < m; j++) w[j] = x[i][j] + i;
}
static void keep(double *w) { kept = w; }
static void mirror(int n, int m, int verbose) {
  double *work = malloc(m * sizeof *work);
  for (int i = 0; i < n; i++) {
    if (verbose) printf("%f\n", out[i]);
    fill(work, i, m);
    for (int j = 0; j < m; j++) out[i] += work[j] * work[m - 1 - j];
  }
  free(work);
}
static void others(int n, int m) {
  double *later = malloc(m * sizeof *later), *stored = malloc(m * sizeof *stored);
  double *carried = calloc(m + 1, sizeof *carried), *shifted = malloc((m + 1) * sizeof *shifted);
  keep(stored);
  shifted++;
  for (int i = 0; i < n; i++) { fill(later, i, m); out[i] += later[m - 1]; }
  for (int i = 0; i < n; i++) { fill(stored, i, m); out[i] += stored[m - 1]; }
  for (int i = 0; i < n; i++) { out[i] += carried[1]; fill(carried, i, m); }
  for (int i = 0; i < n; i++) { shifted[-1] = i; fill(shifted, i, m); out[i] += shifted[-1]; }
  printf("%f\n", later[2]);
}
int main(int count, char **words) {
  for (int i = 0; i < 400; i++)
    for (int j = 0; j < 300; j++) x[i][j] = (i * j) % 7;
  mirror(400, 299 + count, 0);
  mirror(3, 299 + count, count);
  others(400, 299 + count);
  printf("%f %f %f\n", out[1], out[399], kept[2]);
  return 0;
}
/* holds: double *work = calloc( */
/* lacks: *later = */
/* lacks: *stored = */
/* lacks: *carried = */
/* lacks: *shifted = */
