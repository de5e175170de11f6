#include <stdio.h>
#ifndef M
#define M 10
#endif
#ifndef LD
#define LD 10
#endif
int a[1000];
int main(){for(int i=0;i<20;i++) for(int j=0;j<M;j++) a[i*LD+j]=a[i*LD+j]*3%1001+i; int s=0; for(int i=0;i<1000;i++) s=s*3%1001+a[i]; printf("%d\n",s);}
