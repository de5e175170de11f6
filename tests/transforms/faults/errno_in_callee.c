#include <stdio.h>
#include <errno.h>
#include <math.h>
double a[1000];
void k(){ for(int i=0;i<1000;i++) a[i]=log(900.-i); }
int main(){ errno=0; k(); printf("%d\n",errno);}
