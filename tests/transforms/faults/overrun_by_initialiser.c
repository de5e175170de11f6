#include <stdio.h>
int a[51][20]; int m = 21;
int main(void){
for (int i=0;i<50;i++) { int k=a[i][0]; for (int j=0;j<m;j++) a[i][j]=k+1; }
printf("%d\n",a[49][3]); }
