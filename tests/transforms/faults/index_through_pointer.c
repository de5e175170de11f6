#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <math.h>
struct it{int pos;};
int main(void){ int i,a[10],*q=&i;
 for(i=0;i<10;i++) a[i]=*q*2;
 printf("%d\n",a[7]); return 0;}
