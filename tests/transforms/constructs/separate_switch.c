#include <stdio.h>
static const int extra = 0;
int a[99], b[99];
int main(void) {
  int t;
  for (int i = 0; i < 99; i++) {
    a[i] = i;
    if (extra) {
      t = 2 * a[i];
      b[i] = t * t;
    }
  }
  printf("%d %d\n", a[98], b[98]);
}
/* holds: private(t) */
/* lacks: extra */
