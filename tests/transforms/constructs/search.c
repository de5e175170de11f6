#include <stdio.h>
int a[999];
int main(void) {
  int best = -1, at = -1;
  for (int i = 0; i < 999; i++) a[i] = i * i % 101;
  for (int i = 0; i < 999; i++)
    if (a[i] > best) {
      best = a[i];
      at = i;
    }
  printf("%d %d\n", best, at);
}
/* holds: omp critical */
