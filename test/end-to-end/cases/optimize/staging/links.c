#include <mpi.h>
#include <stdio.h>

#include "staging.h"

static int me, above, below;

void join(int *argc, char ***argv, int *rank)
{
    int size;
    MPI_Init(argc, argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &me);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    above = me + 1 < size ? me + 1 : MPI_PROC_NULL;
    below = me > 0 ? me - 1 : MPI_PROC_NULL;
    *rank = me;
}

void leave(void) { MPI_Finalize(); }

void pass_up(const int *out, int count, int *in)
{
    MPI_Request requests[2];
    MPI_Irecv(in, CELLS, MPI_INT, below, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(out, count, MPI_INT, above, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

void pass_down(const int *out, int *in)
{
    MPI_Sendrecv(out, CELLS, MPI_INT, below, 1, in, CELLS, MPI_INT, above, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

void print_sum(const char *name, const int *values)
{
    long mine = 0, all = 0;
    int i;
    for (i = 0; i < CELLS; i++)
        mine += (long)values[i] * (i % 97 + 1) * (me + 1);
    MPI_Reduce(&mine, &all, 1, MPI_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
    if (me == 0)
        printf("%s %ld\n", name, all);
}
