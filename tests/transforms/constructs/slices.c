#include <stdio.h>
#include <stdlib.h>
typedef struct { int boxes; int *count; double (*p)[3]; } Cells;
double value[5000]; int start[1001];
void rows(int n) {
  for (int i = 0; i < n; i++)
    for (int k = start[i]; k < start[i + 1]; k++) value[k] = value[k] / 2 + i;
}
void kick(Cells *c) {
  for (int box = 0; box < c->boxes; box++)
    for (int at = 4 * box, k = 0; k < c->count[box]; k++, at++) {
      c->p[at][0] = c->p[at][0] / 2 + box;
      c->p[at][2] = c->p[at][0] + k;
    }
}
int main(void) {
  Cells c;
  c.boxes = 1000;
  c.count = calloc(1000, sizeof(int));
  c.p = calloc(5000, sizeof(double[3]));
  double sum = 0;
  for (int pass = 0; pass < 3; pass++) {
    for (int i = 0; i <= 1000; i++) start[i] = pass ? i % (2 + pass) * 900 : 3 * i + i % 2;
    for (int i = 0; i < 1000; i++) c.count[i] = i % 5 + 300 * pass;
    rows(1000);
    kick(&c);
    for (int i = 0; i < 5000; i++) sum = sum * 0.999 + value[i] + c.p[i][2];
    printf("%.17g\n", sum);
  }
}
/* holds: repeats == 0 */
/* holds: if (start[i] < value_ */
/* holds: if (4*box < p_ */
