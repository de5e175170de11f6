#include <stdio.h>
long s;
int main(int c,char**v){ long n=c-2; for(unsigned i=0;i<n;i++) {s+=i+1;} printf("%ld\n",s);}
