#include <stdio.h>
#ifndef CHECK
#define NDEBUG
#endif
#include <assert.h>
int x[100001],c;
int main(){
for(int i=0;i<100000;i++){x[i]=i; assert(c=(c*3+i)%1001+1);}
printf("%d\n",c);}
