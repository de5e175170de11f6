/* What pointers do to a verdict. Other files may call these functions with anything. */

/* The two may overlap, so a test before the loop decides. */
void smooth(double *to, const double *from, int n)
{
    for (int i = 1; i < n - 1; i++)
        to[i] = (from[i - 1] + from[i + 1]) / 2;
}

/* `restrict` promises that they do not. Each pointer walks by a known step. */
void scale(double *restrict to, const double *restrict from, int n)
{
    for (int i = 0; i < n; i++)
        *to++ = 2 * *from++;
}

/* A flattened matrix: a pointer to a row is an offset into it. */
void add_rows(double *a, int rows, int columns)
{
    for (int i = 1; i < rows; i++) {
        double *row = a + i * columns;
        for (int j = 0; j < columns; j++)
            row[j] += row[j - columns];
    }
}

/* Nothing says that two rows are not the same one. */
void clear(double **a, int rows, int columns)
{
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < columns; j++)
            a[i][j] = 0;
}
