#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <math.h>
#ifdef DEBUG
#define LOG(x) printf("%d ",x)
#else
#define LOG(x)
#endif
int main(void){ int a[10],i;
 for(i=0;i<10;i++){ a[i]=i*i; LOG(a[i]); }
 printf("%d\n",a[9]); return 0;}
