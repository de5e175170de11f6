#include <stdio.h>
#include <stdlib.h>
#include <assert.h>
double a[1000]; int debug;
static void note(int i){ if (debug) printf("%d\n", i); }
int main(int c,char**v){ debug = c > 1;
for(int i=0;i<1000;i++){ if(a[i]<0){fprintf(stderr,"bad %d\n",i); exit(1);} assert(a[i]<5); a[i]+=i; }
for(int i=0;i<1000;i++){ note(i); a[i]+=i; }
double s=0;long q=0;
for(int i=0;i<1000;i++){ q+=i; if(c>1) printf("%ld\n",q); }
printf("%g %ld\n",a[9],q);}
/* holds: parallel for if(c <= 1) */
/* holds: } else { */
