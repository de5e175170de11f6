void fill(int *x) {
  for (int i = 0; i < 100000; i++) x[i * 65536 * 65536 + 5] = i;
}
