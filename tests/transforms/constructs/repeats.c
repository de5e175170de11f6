#include <stdio.h>
#include <math.h>
double y[1000]; int at[1000];
void f(int n){
  for (int i = 0; i < n; i++) {
    double s = y[at[i]];
    for (int k = 0; k < 100; k++) s = sin(s) + i;
    y[at[i]] = s;
  }
}
int main(){ for(int i=0;i<1000;i++) at[i]=i*7%1000; f(1000); at[5]=at[900]; f(1000); printf("%g\n",y[300]);}
/* holds: repeats == 0) */
