#include <stdio.h>
#include <errno.h>
#include <math.h>
double a[1000];
int main(int c,char**v){ for(int i=0;i<1000;i++) a[i]=log(900.-i);
if(c>5)
errno=0;
printf("%d\n",errno);}
