#include <stdio.h>
static int node[500];
static double weight[97];

int main(void) {
  for (int k = 0; k < 500; k++) node[k] = k * k % 97;
  for (int k = 0; k < 500; k++)
    if (node[k] % 3) weight[node[k]] = 0.5;
  for (int k = 0; k < 97; k++) printf("%g ", weight[k]);
}
/* holds: #pragma omp atomic write */
