/* All of the program's MPI, behind wrappers and an error check. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>

#include "parallel.h"

#define CHECK(call)                                      \
    do {                                                 \
        if ((call) != MPI_SUCCESS) {                     \
            fprintf(stderr, "%s failed\n", #call);       \
            MPI_Abort(MPI_COMM_WORLD, 1);                \
        }                                                \
    } while (0)

void start(int *argc, char ***argv, int *rank, int *size)
{
    MPI_Init(argc, argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_rank(MPI_COMM_WORLD, rank);
    MPI_Comm_size(MPI_COMM_WORLD, size);
}

void stop(void)
{
    MPI_Finalize();
}

static double global_sum(double local)
{
    double global;
    CHECK(MPI_Allreduce(&local, &global, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD));
    return global;
}

double dot(const double *x, const double *y, int n)
{
    double local = 0;

    for (int i = 0; i < n; i++)
        local += x[i] * y[i];
#ifdef SQUARED
    local *= local;
#endif
    return global_sum(local);
}

double norm(const double *x, int n)
{
    return sqrt(dot(x, x, n));
}

void largest(int value, int *result, double *seconds)
{
    const double began = MPI_Wtime();
    int global = 0;
    CHECK(MPI_Allreduce(&value, &global, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD));
    *result = global;
    *seconds += MPI_Wtime() - began;
}

void sum_in_place(double *value)
{
    CHECK(MPI_Allreduce(MPI_IN_PLACE, value, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD));
}

int shift(const double *out, int count, int to, double *in, int room, int from)
{
    MPI_Status status;
    int received;
    CHECK(MPI_Sendrecv(out, count, MPI_DOUBLE, to, 5, in, room, MPI_DOUBLE, from, 5, MPI_COMM_WORLD, &status));
    MPI_Get_count(&status, MPI_DOUBLE, &received);
    return received;
}

/* Rows 0 and n + 1 are ghosts. */
void exchange_rows(double *field, int n, int up, int down)
{
    MPI_Status status;
    CHECK(MPI_Sendrecv(field + n, n, MPI_DOUBLE, up, 0, field + (n + 1) * n, n, MPI_DOUBLE, down, 0, MPI_COMM_WORLD, &status)); // expect: overlap
    CHECK(MPI_Sendrecv(field + n * n, n, MPI_DOUBLE, down, 1, field, n, MPI_DOUBLE, up, 1, MPI_COMM_WORLD, &status));
}

/* Packs, exchanges and unpacks. */
void exchange_columns(Grid *grid)
{
    double out[64], in[64];
    MPI_Status status;

    for (int i = 0; i < grid->n; i++)
        out[i] = grid->now[(i + 1) * grid->n + 1];
    CHECK(MPI_Sendrecv(out, grid->n, MPI_DOUBLE, grid->up, 2, in, grid->n, MPI_DOUBLE, grid->down, 2, MPI_COMM_WORLD, &status));
    for (int i = 0; i < grid->n; i++)
        grid->now[(i + 1) * grid->n] = in[i];
}
