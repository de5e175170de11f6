#include <stdio.h>
#include <xmmintrin.h>
float a[1000]; volatile float t=1e-30f;
int main(){ float s=t; for(int i=0;i<1000;i++) a[i]=i;
_MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
for(int i=0;i<1000;i++) a[i]=s*1e-10f; printf("%g\n",a[999]);}
