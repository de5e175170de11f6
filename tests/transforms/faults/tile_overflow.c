#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <math.h>
#include <limits.h>
int main(void){ long s=0; int n=INT_MAX; static int t[10];
 for(int i=n-10;i<n;i++) t[n-1-i]=1;
 for(int i=0;i<10;i++) s+=t[i];
 printf("%ld\n",s); return 0;}
