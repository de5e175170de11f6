#include <stdio.h>

_Alignas(64) double sums[256];

int main(void) {
#pragma omp parallel for
  for (int i = 0; i < 256; i++)
    for (int j = 0; j < 8 * i; j++) sums[i] += j;
  double total = 0;
  for (int i = 0; i < 256; i++) total += sums[i];
  printf("%g\n", total);
}
