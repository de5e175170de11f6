#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <math.h>
enum col{R,G,B,NC};
int main(void){ int a[NC];
 for(enum col c=R;c<NC;c++) a[c]=c;
 printf("%d\n",a[2]); return 0;}
