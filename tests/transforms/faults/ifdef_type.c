#include <stdio.h>
#ifdef FL
typedef float T;
#else
typedef long T;
#endif
int main(){ T s=0;
for(int i=0;i<1000000;i++) s+=i;
printf("%f\n",(double)s);}
