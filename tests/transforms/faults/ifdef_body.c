void scale(int n, double *restrict a) {
  for (int i = 0; i < n; i++) {
#ifdef NUMA
    double f = 3;
#else
    double f = 2;
#endif
    a[i] *= f;
  }
}

int printf(const char *, ...);
int main(void) {
  double a[5] = {1, 2, 3, 4, 5};
  scale(5, a);
  printf("%g\n", a[4]);
}
