#include <stdio.h>
static void count(int *restrict bins, const int *keys, int n) {
  for (int i = 0; i < n; i++)
    if (keys[i]) bins[keys[i]]++;
}
int keys[200000], bins[7];
int main(void) {
  for (int i = 0; i < 200000; i++) keys[i] = i % 7;
  count(bins, keys, 200000);
  printf("%d %d\n", bins[1], bins[6]);
}
/* holds: omp atomic */
