#include <stdio.h>
#include <string.h>
int x[100001];
void go(int *a,float *b,int n){for(int i=0;i<n;i++)a[i]=(b[i]!=0)+1;}
int main(){union{int*i;float*f;}u; u.i=x; go(x+1,u.f,100000);long s=0;for(int i=0;i<100001;i++)s+=x[i]; printf("%ld\n",s);}
