#include <stdio.h>
int a[100];
static void k(size_t s){for(size_t i=0;i<100;i++) a[i*s]=a[i*s]*3%1001+i;}
static void h(unsigned long s){for(unsigned long i=0;i<100;i++) if(i%4==0) a[i*s]=a[i*s]*3%1001+i;}
int main(){k(0); h(1ul<<62); printf("%d\n",a[0]);}
