#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <math.h>
#include <errno.h>
int main(void){ double a[10]={3,9,4,1,7,2,8,6,5,-1},b[10]; int i; errno=0;
 for(i=0;i<10;i++) b[i]=sqrt(a[i]);
 printf("%s %g\n",errno==EDOM?"domain error":"all fine",b[0]); return 0;}
