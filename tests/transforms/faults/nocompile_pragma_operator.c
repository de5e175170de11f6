#include <stdio.h>
#define IVDEP _Pragma("GCC ivdep")
int a[40];
int main(){
#pragma GCC ivdep
for(int j=0;j<40;j++) a[j]=j;
#pragma GCC unroll 4
for(int j=0;j<40;j++) a[j]+=j;
_Pragma("GCC ivdep")
for(int j=0;j<40;j++) a[j]+=j;
IVDEP for(int j=0;j<40;j++) a[j]+=j;
int k=({for(int j=0;j<40;j++) a[j]+=j; 3;});
printf("%d\n",a[39]);}
