#include <stdio.h>
#ifndef N
#define N 8
#endif
int main(void){ static int a[4001]; int h = 8;
for (int i=0;i<N;i++) a[i+h] = a[i] + 1;
printf("%d\n",a[1999]); }
