#include <stdio.h>
int a[50001][4];
void go(int m){for(int j=0;j<50000;j++){int k=a[j][0];for(int i=0;i<m;i++)a[j][i]=k+1;}}
int main(){go(5);printf("%d\n",a[50000][0]);}
