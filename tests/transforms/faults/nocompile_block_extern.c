#include <stdio.h>
static int g(int k){ extern int u; u=k; return u*2;}
int u;
int main(void){ int a[10],i;
 for(i=0;i<10;i++) a[i]=g(i);
 printf("%d\n",a[9]); return 0;}
