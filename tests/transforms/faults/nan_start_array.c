#include <stdio.h>
#include <math.h>
double a[1000];
int main(){ double m[2]={NAN,NAN};
for(int i=0;i<1000;i++) if(a[i]>m[i%2]) m[i%2]=a[i];
printf("%g\n",m[0]);}
