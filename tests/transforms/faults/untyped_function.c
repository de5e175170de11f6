#include <stdio.h>
int last; int a[100000];
f(
 register char *name,
 register char *value
)
{
  register char *ptr;
  last = *value;
}
char t[100000];
int main(void) {
  for (int i = 0; i < 100000; i++) { f("{", t + i); a[i] = i; }
  printf("%d\n", last);
}
