#include <stdio.h>
static int *x, *y;
static void k(void){
for (int i=0;i<1000;i++) x[i] = y[i] + 1;
}
static int a[1001], b[1001];
static int *pick(void){
#ifdef ALT
return a;
#endif
return b; }
int main(void){ x = a+1; y = pick(); k();
printf("%d\n",a[1000]); }
