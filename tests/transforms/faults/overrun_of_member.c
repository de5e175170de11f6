#include <stdio.h>
struct {int a[1]; int b[100];} s;
void k(int n){for(int i=0;i<n;i++) s.b[i]=s.a[i]+1;}
int main(int c,char**v){k(100); printf("%d",s.b[99]);}
