#include <stdio.h>
#include <stdlib.h>
typedef struct { int n; } Box;
static float *vector(n)
int n;
{
  return malloc(n * sizeof(float));
}
Box *box(text, n)
char *text;
int n;
{
  Box *made = malloc(sizeof *made);
  made->n = n + text[0];
  return made;
}
float **rows(m, n)
int m, n;
{
  float **all = malloc(m * sizeof *all);
  for (int i = 0; i < m; i++) all[i] = vector(n);
  return all;
}
int main(void) {
  int n = box("a", 200)->n;
  float **a = rows(n, n);
  for (int row = 0; row < n; row++)
    for (int j = 0; j < n; j++) a[row][j] = row - 2 * j;
  printf("%f\n", a[7][9]);
  return 0;
}
/* holds: #pragma omp parallel for */
