/* Integers that wrap around. */
#include <stddef.h>
#include <stdint.h>

void narrow(double *a, int n)
{
    for (int i = 0; i < n; i++)  // serial output dependence on a
        a[(unsigned char)i] = i;
    for (int i = 0; i < 256; i++)  // parallel
        a[(uint8_t)(i + 7)] = i;
    for (int i = 0; i < n; i++) {  // serial output dependence on a
        short k = i;
        a[k] = i;
    }
    unsigned char k = 0;
    for (int i = 0; i < n; i++)  // refused
        a[k++] = i;
    for (unsigned char c = 0; c < 200; c++)  // parallel
        a[c] = 0;
    for (unsigned char c = 0; c < n; c++)  // unknown may wrap around
        a[c] = 0;
    for (unsigned char c = 0; c <= 255; c++)  // serial
        a[c] = 0;
}

unsigned words(double *a, const unsigned *restrict v, unsigned n)
{
    unsigned sum = 0;
    for (unsigned i = 0; i < n; i++)  // parallel
        a[i + 1] = 0;
    for (unsigned i = 0; i < n; i++)  // parallel
        a[n - 1 - i] = 0;
    for (unsigned i = 0; i < n; i++)  // serial output dependence on a
        a[i * 0x80000000u] = i;
    for (unsigned i = 0; i < n; i++)  // serial output dependence on a
        a[i << 30] = i;
    for (unsigned i = n; i >= 0; i--)  // serial
        a[i] = 0;
    for (unsigned i = n; i > 0; i--)  // parallel
        a[i - 1] = 0;
    for (unsigned i = 0; i < n; i += 3)  // unknown may wrap around
        a[i] = 0;
    for (unsigned i = 0; i < 9; i++)  // serial
        if (i - 2 > 100)
            a[0] += a[1] = i;
    for (int i = -2; i < 9; i++)  // serial
        if (i > 100u)
            a[0] = a[0] / 2 + i;
    for (unsigned i = 0; i < n; i++)  // fixable reduction(+:sum)
        sum += v[i];
    return sum;
}

void sizes(double *restrict a, double *restrict b, size_t n, size_t m, size_t stride)
{
    for (size_t i = 0; i < n; i++)  // parallel
        for (size_t j = 0; j < m; j++)  // parallel
            a[i * m + j] = 0;
    for (size_t i = 1; i < n - 1; i++)  // parallel
        a[i] = b[i - 1] + b[i + 1];
    for (size_t i = 0; i < n; i++)  // fixable guard((long)stride != 0)
        a[i * stride] = 0;
    for (int i = 0; i < n; i++)  // parallel
        a[i] = 0;
    for (size_t i = 0; i < 9; i++)  // refused
        if (i - 2 > 100)
            a[0] = a[0] / 2 + i;
    for (size_t i = 0; i < n; i++)  // refused
        a[i * 0x8000000000000000] = i;
    size_t before = -1;
    for (size_t i = 0; i < n; i++)  // refused
        a[before + 2 + i] = a[i];
}
