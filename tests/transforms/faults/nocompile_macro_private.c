#include <stdio.h>
#define private static
private int a[10];
int main(void){ int i,t;
 for(i=0;i<10;i++){ t=i*3; a[i]=t;}
 printf("%d\n",a[9]); return 0;}
