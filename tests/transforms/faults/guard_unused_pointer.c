#include <stdio.h>
struct o { int v; };
static int a[1000];
void k(int n, int has, struct o *p){
for (int i=0;i<n;i++) { a[i] = i; if (has) { if (p->v) printf("%d\n", i); } }
}
int main(int c, char **v){ k(1000, c > 5, (struct o *)(long)(8*c)); printf("%d\n", a[9]); }
