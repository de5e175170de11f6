#include <math.h>
#include <stdio.h>
double largest(const double *a, int n) {
  double m = a[0];
  for (int i = 1; i < n; i++) m = fmax(m, a[i]);
  return m;
}
int main(void) {
  static double a[1000];
  for (int i = 0; i < 1000; i++) a[i] = NAN;
  printf("%d\n", isnan(largest(a, 1000)) != 0);
  a[500] = 3;
  printf("%g\n", largest(a, 1000));
}
