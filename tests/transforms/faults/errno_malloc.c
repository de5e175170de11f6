#include <stdio.h>
#include <stdlib.h>
#include <errno.h>
char *a[1000];
int main(){ errno=0; for(int i=0;i<1000;i++) a[i]=malloc(i==999?-9UL:8); printf("%d\n",errno);}
