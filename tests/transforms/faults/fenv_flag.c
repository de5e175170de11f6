#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <math.h>
#include <fenv.h>
int main(void){ double a[10]={1,1,1,1,1,1,1,1,1,0},b[10]; int i; feclearexcept(FE_ALL_EXCEPT);
 for(i=0;i<10;i++) b[i]=1/a[i];
 printf("%d %g\n",fetestexcept(FE_DIVBYZERO)!=0,b[0]); return 0;}
