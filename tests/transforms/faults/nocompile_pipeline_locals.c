#include <stdio.h>
#define n 40
int a[42][42][42];
int main(){int k,j,i;
for(k=1;k<=n;k++){
 int c=k*k;
 for(j=1;j<=n;j++) for(i=1;i<=n;i++) {int t=a[k][j-1][i]; a[k][j][i]=(a[k-1][j][i]+t+a[k][j][i-1]+c)%1001;}
}
printf("%d\n",a[n][n][n]);}
