#include <stdio.h>
#include <math.h>
double a[1000];
int main(){ for(int i=0;i<1000;i++) a[i]=log(900.-i); printf("%m\n");}
