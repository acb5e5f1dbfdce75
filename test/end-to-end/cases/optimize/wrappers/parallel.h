#ifndef PARALLEL_H
#define PARALLEL_H

typedef struct {
    int n, up, down;
    double *now, *next;
} Grid;

void start(int *argc, char ***argv, int *rank, int *size);
void stop(void);
double dot(const double *x, const double *y, int n);
double norm(const double *x, int n);
void largest(int value, int *result, double *seconds);
void sum_in_place(double *value);
int shift(const double *out, int count, int to, double *in, int room, int from);
void exchange_rows(double *field, int n, int up, int down);
void exchange_columns(Grid *grid);

#endif
