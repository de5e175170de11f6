#include <stdio.h>
struct o { int inc; };
static int a[1000];
int k(int n, struct o *p){ int m = 0;
for (int i=0;i<n;i++) { m += p->inc; a[i] = m; }
return m; }
int main(int c, char **v){ printf("%d\n", k(c - 1, (struct o *)(long)(8*c))); }
