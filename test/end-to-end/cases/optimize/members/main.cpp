// Messages in member functions and templates, on vectors and on memory that objects own.
#include "field.h"

#include <cstdio>
#include <cstdlib>

static void advance(Field &from, Field &to) {
  from.exchange(); // expect: overlap
  to.smoothInterior(from);
  to.smoothEnds(from);
}

static void advanceInPlace(Field &from, Field &to) {
  from.exchange(); // refuse: may be the same memory
  to.smoothInterior(from);
}

int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const int n = argc > 1 ? std::atoi(argv[1]) : 100;
  Field u(n, MPI_COMM_WORLD), v(n, MPI_COMM_WORLD);
  Solver solver(n, rank, size);
  for (int i = 1; i <= n; ++i)
    u[i] = (i * 5 + rank) % 13;

  for (int round = 0; round < 4; ++round) {
    advance(u, v);
    advance(v, u);
    solver.step();
    solver.measure(); // expect: fuse-reductions
    const double first = u.sum();
    const double second = v.sum();
    const int ranks = total(1, MPI_COMM_WORLD);
    if (rank == 0)
      std::printf("%.0f %.0f %.0f %.0f %d\n", solver.mass, solver.peak, first, second, ranks);
    advanceInPlace(v, v);
  }
  MPI_Finalize();
}
