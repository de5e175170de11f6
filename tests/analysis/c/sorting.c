/* qsort rewrites its array, and calls its comparator. */
#include <stdlib.h>
#include <string.h>
int rows[9][9], flat[99], keys[99], calls;
struct item { int key, rest; } *linked[9][9], pool[99];
static int plain(const void *x, const void *y) { return *(const int *)x - *(const int *)y; }
static int by_key(const void *x, const void *y) { return keys[*(int *)x] - keys[*(int *)y]; }
static int counting(const void *x, const void *y) { calls = 2 * calls + 1; return 0; }
static int writing(const void *x, const void *y) { ((int *)x)[9] = 0; return 0; }
static int ahead(const void *x, const void *y) { return ((int *)x)[1] - ((int *)y)[1]; }
static int by_member(const void *x, const void *y) {
  return ((struct item *)x)->key - ((struct item *)y)->key;
}
static int by_link(const void *x, const void *y) {
  return (*(struct item **)x)->key - (*(struct item **)y)->key;
}

void sort(int n, int (*unseen)(const void *, const void *)) {
  for (int i = 0; i < 9; i++) qsort(flat + 9 * i, 10, sizeof(int), plain);  // serial
  for (int i = 0; i < 8; i++) qsort(rows[i], 10, sizeof(int), plain);  // refused
  for (int i = 0; i < 8; i++) qsort(rows + i, 2, sizeof rows[0], plain);  // refused
  for (int i = 0; i < 9; i++) qsort(flat + 9 * i, 9, 8, plain);  // refused
  for (int i = 0; i < 9; i++) qsort(flat + 9 * i, 9, sizeof(int), ahead);  // refused
  for (int i = 0; i < 9; i++) { qsort(rows[i], 9, 4, by_key); keys[i] = 0; }  // refused
  for (int i = 0; i < 9; i++) { qsort(linked[i], 9, 8, by_link); pool[i].key = 0; }  // refused
  for (int i = 0; i < 9; i++) qsort(rows[i], 9, sizeof(int), counting);  // refused
  for (int i = 0; i < 9; i++) qsort(rows[i], 9, sizeof(int), writing);  // refused
  for (int i = 0; i < 9; i++) qsort(rows[i], 9, sizeof(int), unseen);  // refused
  for (int i = 0; i < 9; i++) qsort(flat, n, sizeof(int), plain);  // serial flat
  for (int i = 0; i < 9; i++) {  // parallel
    int own[9];
    memcpy(own, rows[i], sizeof own);
    qsort(own, 9, sizeof(int), plain);
    flat[i] = own[4];
  }
  for (int i = 0; i < 9; i++) {  // parallel
    struct item own[n];
    for (int k = 0; k < n; k++) own[k] = pool[i + k];
    qsort(&own, n, sizeof(struct item), by_member);
    flat[i] = own[0].rest;
  }
  for (int i = 0; i < 9; i++) {  // refused
    int own[2] = {i, 9};
    qsort(own, 2, sizeof(int), by_key);
    keys[i] = own[0];
  }
  for (int i = 0; i < 9; i++) {  // refused
    struct item *own[2] = {pool, pool + 5};
    qsort(own, 2, sizeof *own, by_link);
    pool[i].key = i;
  }
  for (int i = 0; i < 9; i++) {  // refused
    int own[2];
    own[0] = i, own[1] = 0;
    qsort(own, 2, sizeof(int), plain);
    flat[own[0]] = i;
  }
}
