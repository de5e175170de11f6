#include <stdio.h>
#ifndef M
#define M 16
#endif
static int w[M];
int main(void){ static int a[10];
for (int i=0;i<10;i++) { for (int j=0;j<M;j++) w[j] = i; a[i] = w[M-1]; }
printf("%d\n",a[9]); }
