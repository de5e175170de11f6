#include <stdio.h>
enum { FIRST,
#ifdef ALT
EXTRA,
#endif
LAST, GAP = LAST - 1 };
int main(void){ static int a[1001];
for (int i=0;i<1000;i++) a[i+GAP] = a[i] + 1;
printf("%d\n",a[999]); }
