#include <stdio.h>
#ifndef MODE
#define MODE 10
#endif
int a[100],c;
static int g(int i){ if(MODE==20) c=c*3%1001+i; return i;}
int main(){for(int i=0;i<100;i++) a[i]=g(i); printf("%d %d\n",a[9],c);}
