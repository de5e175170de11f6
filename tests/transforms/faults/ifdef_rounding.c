#include <stdio.h>
#include <fenv.h>
float a[1000]; int b[1000];
void setup(void){
#ifdef UP
fesetround(FE_DOWNWARD);
#endif
}
int main(){ for(int i=0;i<1000;i++) b[i]=3;
setup();
for(int i=0;i<1000;i++) a[i]=1.f/b[i];
printf("%a\n",a[999]);}
