#include <stdio.h>
int a[300];
int main(void){
for (int i=0;i<1000;i++) a[(i*16777216)/16777216+128]=a[(i*16777216)/16777216+128]*3+i;
printf("%d\n",a[49]); }
