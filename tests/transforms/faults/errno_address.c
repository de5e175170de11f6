#include <stdio.h>
#include <math.h>
#include <errno.h>
int main(void){ static double a[100]; int *e=&errno; *e=0;
for (int i=0;i<100;i++) a[i]=log(90.0-i);
printf("%g %d\n",a[1],*e); }
