#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <math.h>
static int last;
static int f(int k){
#ifdef TRACE
 last=last*3+k;
#endif
 return k*k;}
int main(void){ int a[10],i;
 for(i=0;i<10;i++) a[i]=f(i);
 printf("%d %d\n",a[9],last); return 0;}
