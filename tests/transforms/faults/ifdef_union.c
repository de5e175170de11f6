#include <stdio.h>
#ifdef ALT
#define AGG union
#else
#define AGG struct
#endif
AGG { int x[1001], y[1001]; } s;
int main(void){
for (int i=0;i<1000;i++) s.x[i+1] = s.y[i] + 1;
printf("%d\n",s.x[1000]); }
