/* Reductions and halos whose calls are all in another file. The numbers are small and whole. */
#include <stdio.h>
#include <stdlib.h>

#include "parallel.h"

static int rank, size;

static void reductions(const double *x, double *y, int n)
{
    double seconds = 0, mine = rank + 1;
    int most;

    double xx = dot(x, x, n); // expect: fuse-reductions
    for (int i = 0; i < n; i++)
        y[i] = x[i] + 1;
    double xy = dot(x, y, n);
    largest(rank * 3, &most, &seconds);
    sum_in_place(&mine);
    const double length = norm(y, n);
    if (rank == 0)
        printf("%.0f %.0f %d %.0f %.6f\n", xx, xy, most, mine, length);

    xx = dot(x, x, n); // forbid: fuse-reductions
    y[0] = xx;
    xy = dot(x, y, n);
    if (rank == 0)
        printf("%.0f %.0f\n", xx, xy);
}

static void relax(const double *u, double *v, int n, int first, int last)
{
    for (int i = first; i <= last; i++)
        for (int j = 1; j < n - 1; j++)
            v[i * n + j] = (int)(u[(i - 1) * n + j] + u[(i + 1) * n + j] + u[i * n + j - 1] + u[i * n + j + 1]) % 97;
}

static void step(double *u, double *v, int n, int up, int down)
{
    exchange_rows(u, n, up, down); // expect: overlap
    relax(u, v, n, 2, n - 1);
    relax(u, v, n, 1, 1);
    relax(u, v, n, n, n);
}

static void step_too_far(double *u, double *v, int n, int up, int down)
{
    exchange_rows(u, n, up, down); // refuse: may read the part of 'u'
    relax(u, v, n, 2, n);
    relax(u, v, n, 1, 1);
}

static void step_in_place(double *u, double *v, int n, int up, int down)
{
    exchange_rows(u, n, up, down); // refuse: 'restrict'
    relax(u, v, n, 2, n - 1);
}

static void scale(Grid *grid)
{
    exchange_columns(grid); // expect: overlap
    for (int i = 0; i < grid->n * (grid->n + 2); i++)
        grid->next[i] += i % 3;
}

int main(int argc, char **argv)
{
    start(&argc, &argv, &rank, &size);
    const int n = argc > 1 ? atoi(argv[1]) : 40;
    Grid grid = {n, (rank + size - 1) % size, (rank + 1) % size, NULL, NULL};
    grid.now = calloc(n * (n + 2), sizeof(double));
    grid.next = calloc(n * (n + 2), sizeof(double));
    for (int i = 0; i < n * (n + 2); i++)
        grid.now[i] = (i * 7 + rank) % 11;

    for (int round = 0; round < 3; round++) {
        reductions(grid.now, grid.next, n);
        step(grid.now, grid.next, n, grid.up, grid.down);
        step_too_far(grid.now, grid.next, n, grid.up, grid.down);
        step_in_place(grid.next, grid.next, n, grid.up, grid.down);
        scale(&grid);
        double *spare = grid.now;
        grid.now = grid.next;
        grid.next = spare;
    }

    double left[8] = {0}, right[8] = {0};
    int from_left = shift(grid.now + n + 1, 1 + rank, grid.down, left, 8, grid.up); // expect: overlap
    int from_right = shift(grid.now + n + 9, 2 + rank, grid.up, right, 8, grid.down);
    if (rank == 0)
        printf("%d %d %.0f %.0f\n", from_left, from_right, left[0], right[1]);
    double total = dot(grid.now, grid.next, n * (n + 2));
    if (rank == 0)
        printf("%.0f\n", total);
    stop();
    return 0;
}
