#include <stdio.h>
#include <alloca.h>
int *r[40];
int main(){for(int j=0;j<40;j++){int *p=alloca(8); *p=j; r[j]=p;} printf("x\n"); int s=0; for(int j=0;j<40;j++) s=s*3%1001+*r[j]; printf("%d\n",s);}
