#include <stdio.h>
struct o { int pad, v; }; struct w { long pad; struct o o; struct o *q; };
static int a[1000];
void k(int n, struct o *p){
for (int i=0;i<n;i++) { a[i] = i; if (p->v) printf("%d\n", i); }
}
int main(int c, char **v){ struct w *w = 0; k(c - 1, &w->o); printf("%d\n", a[9]); }
