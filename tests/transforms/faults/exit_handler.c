#include <stdio.h>
#include <stdlib.h>
static int t;
static void bye(void){ printf("%d\n", t); }
static void work(void){ static int a[100];
for (int i=0;i<100;i++) { t=i*2; a[i]=t; }
exit(0); }
int main(void){ atexit(bye); work(); }
