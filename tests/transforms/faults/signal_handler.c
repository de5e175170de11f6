#include <stdio.h>
#include <stdlib.h>
#include <signal.h>
static int t;
static void h(int s){ printf("%d\n", t); }
static void work(void){ static int a[100];
for (int i=0;i<100;i++) { t=i*2; a[i]=t; }
exit(0); }
static void h2(void){ raise(SIGUSR1); }
int main(void){ struct sigaction s={0}; s.sa_handler=h; sigaction(SIGUSR1,&s,0); atexit(h2); work(); }
