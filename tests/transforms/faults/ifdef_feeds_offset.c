#include <stdio.h>
int x[100001];
int main(){ int k=0;
#ifdef SHIFT
k++;
#endif
int j=k;
for(int i=0;i<100000;i++)x[i+j]=x[i]+1;
printf("%d\n",x[100000]);}
