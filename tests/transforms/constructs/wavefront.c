#include <stdio.h>
double a[500][500];

void f(int n, int steps){
  int t, i, j;
  for (t = 0; t < steps; t++)
    for (i = 1; i <= n - 2; i++)
      for (j = 1; j <= n - 2; j++)
        a[i][j] = (a[i-1][j-1] + a[i-1][j+1] + a[i][j-1] + a[i][j+1] + a[i+1][j-1] + a[i+1][j+1] + 1) / 7;
}
int main(){ f(500,3); printf("%.17g\n",a[498][497]);}
/* holds: i_front */
