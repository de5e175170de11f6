#include <stdio.h>
int a[50];
int fill(int from, unsigned n) {
  int i = 7;
  for (i = from; i < n; i++) a[i] = i;
  return i;
}
int main(int argc, char **argv) {
  printf("%d\n", fill(-2 * argc, 40 + argc));
  printf("%d\n", fill(argc, 40 + argc));
}
