/* Attributes and pragmas that change how wide a type is. */
#include <string.h>
enum __attribute__((packed)) small { RED, BLUE };
typedef enum { LOW = -1, HIGH = 300 } __attribute__((__packed__)) middle;
enum plain { ONE = 1u };
struct __attribute__((packed)) tight { char c; int k; } t[99];
typedef struct { char c; int k __attribute__((packed)); } snug;
struct empty { int k, none[0]; } e[99];
struct tagged { int k; enum { X }; } g[99];
struct roomy { _Alignas(16) int k; } r[99];
typedef int __attribute__((aligned(16))) wide;
struct natural { char c; int k; } n[99];
struct outer { struct tight in; } o[99];
snug s[99];
int a[99999];

void enumerations(void) {
  for (int i = 0; i < 999; i++) a[(enum small)i] = i;  // serial
  for (int i = 0; i < 256; i++) a[(enum small)i] = i;  // parallel
  for (int i = 0; i < 70000; i++) a[(middle)i + 32768] = i;  // serial
  for (int i = 0; i < 999; i++) a[(enum plain)i] = i;  // parallel
  for (int i = 1; i < 9; i++) if (ONE - 2 < 0) a[i] = a[i - 1];  // serial
}

void structures(void) {
  for (int i = 0; i < 9; i++) { memset(&n[i], 0, 8); n[i].c = 1; }  // parallel
  for (int i = 0; i < 9; i++) { memset(&t[i], 0, 8); t[i].c = 1; }  // refused
  for (int i = 0; i < 9; i++) { memset(&s[i], 0, 8); s[i].c = 1; }  // refused
  for (int i = 0; i < 9; i++) { memset(&o[i], 0, 8); o[i].in.c = 1; }  // refused
  for (int i = 0; i < 9; i++) { memset(&e[i], 0, 8); e[i].k = 1; }  // refused
  for (int i = 0; i < 9; i++) { memset(&g[i], 0, 8); g[i].k = 1; }  // refused
  for (int i = 0; i < 9; i++) t[i].k = t[i].c;  // parallel
  for (int i = 1; i < 9; i++) if (sizeof(struct roomy) > 4) a[i] = a[i - 1];  // refused
  for (int i = 1; i < 9; i++) if (_Alignof(wide) > 4) a[i] = a[i - 1];  // refused
  for (int i = 1; i < 9; i++) if (sizeof(struct { char c; wide k; }) > 8) a[i] = a[0]++;  // refused
}
