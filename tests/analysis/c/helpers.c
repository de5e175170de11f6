/* Everyday helpers: variadic messages, and tables of rows that a function allocates for itself. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

typedef double real;
char names[100][9];
double a[100], pool[400];
int count;

static void put(char *to, const char *format, ...) {
  va_list rest;
  va_start(rest, format);
  vsnprintf(to, 9, format, rest);
  va_end(rest);
}

static char first_digit(int n) { char text[9]; put(text, "%d", n); return text[0]; }
static char first_letter(char *name) { char text[9]; put(text, "%s", name); return text[0]; }
static int digits(int n) { char text[9]; put(text, "%d%n", n, &count); return count; }

static double own_rows(int n) {
  real *(row[2]);
  row[0] = malloc(8 * n);
  row[1] = malloc(8 * n);
  row[0][0] = n;
  row[1][0] = row[0][0] + 1;
  double result = row[1][0];
  free(row[0]);
  free(row[1]);
  return result;
}

static double lent_rows(int n) {
  real *(row[2]);
  row[0] = malloc(8 * n);
  row[1] = pool;
  row[1][0] += n;
  free(row[0]);
  return row[1][0];
}

void loops(int n) {
  for (int i = 1; i < n; i++) a[i] = first_digit(i);  // parallel
  for (int i = 1; i < n; i++) names[i][0] = first_letter(names[i - 1]);  // refused
  for (int i = 1; i < n; i++) a[i] = digits(i);  // refused
  for (int i = 1; i < n; i++) a[i] = own_rows(i);  // parallel
  for (int i = 1; i < n; i++) a[i] = lent_rows(i);  // refused
}
