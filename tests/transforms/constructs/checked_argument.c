#include <stdio.h>
#include <stdlib.h>
static double a[999];
static void scale(double *value, int order) {
  if (order < 1 || order > 20) {
    puts("bad order");
    exit(1);
  }
  *value += order;
}
void scale_all(int order) {
  for (int i = 0; i < 999; i++) scale(&a[i], order);
}
int main(int count, char **words) {
  scale_all(count + 2);
  printf("%g\n", a[998]);
}
/* holds: order <= 20 */
