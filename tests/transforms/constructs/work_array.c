#include <stdio.h>
static int w[9];
int a[999];
static void clear(int n) {
  for (int i = 0; i < n; i++) w[i] = 0;
}
void solve(int n) {
  for (int k = 0; k < 999; k++) {
    clear(n);
    w[1] += k;
    a[k] = w[1];
  }
}
int main(void) {
  solve(5);
  solve(1);
  printf("%d %d\n", a[0], a[998]);
}
/* holds: if(n >= 2) */
