#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <math.h>
int main(void){ int a[20]={0},i; size_t n=5; int r=2;
 for(i=-r;i<n;i++) a[i+r]=1;
 printf("%d\n",a[0]); return 0;}
