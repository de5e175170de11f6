#include <stdio.h>
#ifndef M
#define M 10
#endif
int a[50];
int main(){ int w[100]={0}; for(int j=0;j<50;j++){ for(int i=0;i<16;i++) w[i]=j; a[j]=0; for(int i=0;i<M;i++) a[j]+=w[i]++;} printf("%d\n",a[49]);}
