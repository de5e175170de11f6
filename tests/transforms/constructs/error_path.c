#include <stdio.h>
#include <stdlib.h>
int a[999];
int main(void) {
  a[7] = 3;
  for (int i = 0; i < 999; i++) {
    if (a[i] < 0) {
      fprintf(stderr, "%d is negative\n", i);
      exit(2);
    }
    a[i] += i;
  }
  printf("%d %d\n", a[7], a[998]);
}
/* holds: omp parallel for */
