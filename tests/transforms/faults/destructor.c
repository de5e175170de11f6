#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <math.h>
static int last; static int a[10];
__attribute__((destructor)) static void bye(void){printf("%d %d\n",last,a[3]);}
int main(void){ int i;
 for(i=0;i<10;i++){ last=i*i; a[i]=last+1;}
 return 0;}
