#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <math.h>
int main(void){ int a[10],i,t=0;
 for(i=0;i<10;i++){ t=i*i; a[i]=t+1; }
#ifdef DEBUG
 printf("%d %d\n",t,i);
#endif
 printf("%d\n",a[9]); return 0;}
