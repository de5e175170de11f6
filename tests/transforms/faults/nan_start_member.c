#include <stdio.h>
#include <math.h>
double a[1000]; struct {double m; int n;} s={NAN,1};
int main(){
for(int i=0;i<1000;i++) if(a[i]+s.n>s.m) s.m=a[i]+s.n;
printf("%g\n",s.m);}
