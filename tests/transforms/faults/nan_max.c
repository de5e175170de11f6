#include <stdio.h>
#include <math.h>
int main(void){ double a[10]={3,9,NAN,1,7,2,8,NAN,5,0}, m=0; int i;
 for(i=0;i<10;i++) m = m > a[i] ? m : a[i];
 printf("%g\n",m); return 0;}
