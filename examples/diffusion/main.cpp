// Heat leaves a square plate. It starts as a sine wave, which keeps its shape and shrinks by a
// known factor in every step, so the program can check each cell against a formula.
#include <cuda_runtime.h>
#include <mpi.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <vector>

#include "diffusion.h"

static const int STEPS = 400;
static const double ANGLE = M_PI / (SIDE + 1);

static void check(cudaError_t status)
{
    if (status != cudaSuccess) {
        std::fprintf(stderr, "device error: %s\n", cudaGetErrorString(status));
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static void shift_row(const double *row, int to, double *halo, int from)
{
    double out[PITCH], in[PITCH] = {0};
    check(cudaMemcpy(out, row, sizeof out, cudaMemcpyDeviceToHost));
    MPI_Sendrecv(out, PITCH, MPI_DOUBLE, to, 0, in, PITCH, MPI_DOUBLE, from, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    check(cudaMemcpy(halo, in, sizeof in, cudaMemcpyHostToDevice));
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int above = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    int below = rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL;
    int first = SIDE * rank / ranks, rows = SIDE * (rank + 1) / ranks - first;

    std::vector<double> start((rows + 2) * PITCH), end(start.size());
    for (int y = 1; y <= rows; y++)
        for (int x = 1; x <= SIDE; x++)
            start[y * PITCH + x] = std::sin(ANGLE * x) * std::sin(ANGLE * (first + y));

    double *now, *next;
    size_t bytes = start.size() * sizeof(double);
    check(cudaMalloc(&now, bytes));
    check(cudaMalloc(&next, bytes));
    check(cudaMemset(next, 0, bytes));
    check(cudaMemcpy(now, start.data(), bytes, cudaMemcpyHostToDevice));
    for (int step = 0; step < STEPS; step++) {
        shift_row(now + PITCH, above, now + (rows + 1) * PITCH, below);
        shift_row(now + rows * PITCH, below, now, above);
        diffuse(now, next, rows);
        std::swap(now, next);
    }
    double heat = total_heat(now, rows);
    check(cudaGetLastError());
    check(cudaMemcpy(end.data(), now, bytes, cudaMemcpyDeviceToHost));
    check(cudaFree(now));
    check(cudaFree(next));

    double decay = std::pow(1 - 4 * RATE * (1 - std::cos(ANGLE)), STEPS);
    int wrong = 0;
    for (int i = PITCH; i < (rows + 1) * PITCH; i++)
        wrong += !(std::fabs(end[i] - decay * start[i]) < 1e-12);
    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &heat, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    double exact = decay / std::pow(std::tan(ANGLE / 2), 2);
    bool passed = wrong == 0 && std::fabs(heat - exact) < 1e-6;
    if (rank == 0)
        std::printf("heat after %d steps: %.4f (exact %.4f), wrong cells: %d\n%s\n", STEPS, heat,
                    exact, wrong, passed ? "PASSED" : "FAILED");
    MPI_Finalize();
    return passed ? 0 : 1;
}
