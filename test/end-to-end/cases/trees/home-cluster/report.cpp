#include <mpi.h>
#include <cstdio>

extern "C" void report(double total, int threads)
{
    int ranks;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    std::printf("%d ranks of %d threads: %.2f\n", ranks, threads, total);
}
