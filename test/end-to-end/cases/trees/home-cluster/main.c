#include <mpi.h>
#include "state.h"

int main(int argc, char **argv)
{
    int rank, threads = 0;
    double mine, total;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    set_scale("0.75");
#pragma omp parallel num_threads(3) reduction(+ : threads)
    threads++;
    mine = scale * (rank + 1);
    MPI_Reduce(&mine, &total, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        report(total, threads);
    MPI_Finalize();
    return 0;
}
