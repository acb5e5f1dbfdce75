#include "field.h"

#include <algorithm>

Field::Field(int n, MPI_Comm comm) : n(n), comm(comm), cells(new double[n + 2]()) {
  int rank, size;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
  left = (rank + size - 1) % size;
  right = (rank + 1) % size;
}

void Field::exchange() {
  MPI_Request requests[4];
  MPI_Irecv(&cells[0], 1, MPI_DOUBLE, left, 0, comm, &requests[0]);
  MPI_Irecv(&cells[n + 1], 1, MPI_DOUBLE, right, 1, comm, &requests[1]);
  MPI_Isend(&cells[n], 1, MPI_DOUBLE, right, 0, comm, &requests[2]);
  MPI_Isend(&cells[1], 1, MPI_DOUBLE, left, 1, comm, &requests[3]);
  MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

void Field::smoothInterior(const Field &from) {
  for (int i = 2; i < from.n; ++i)
    cells[i] = int(from.cells[i - 1] + from.cells[i + 1]) % 89;
}

void Field::smoothEnds(const Field &from) {
  cells[1] = from.cells[0] + from.cells[2];
  cells[n] = from.cells[n - 1] + from.cells[n + 1];
}

double Field::sum() const {
  double mine = 0;
  for (int i = 1; i <= n; ++i)
    mine += cells[i];
  return total(mine, comm);
}

Solver::Solver(int n, int rank, int size)
    : n(n), left((rank + size - 1) % size), right((rank + 1) % size), now(n, rank + 1), next(n),
      outgoing(2), incoming(2) {}

void Solver::step() {
  outgoing[0] = now[0];
  outgoing[1] = now[n - 1];
  MPI_Sendrecv(&outgoing[0], 1, MPI_DOUBLE, left, 2, &incoming[1], 1, MPI_DOUBLE, right, 2, // expect: overlap
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Sendrecv(&outgoing[1], 1, MPI_DOUBLE, right, 3, incoming.data(), 1, MPI_DOUBLE, left, 3,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  for (int i = 1; i + 1 < n; ++i)
    next[i] = int(now[i - 1] + 2 * now[i + 1]) % 83;
  next[0] = incoming[0] + now[1];
  next[n - 1] = now[n - 2] + incoming[1];
  now.swap(next);
}

void Solver::measure() {
  mass = 0;
  for (double each : now)
    mass += each;
  MPI_Allreduce(MPI_IN_PLACE, &mass, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); // expect: fuse-reductions
  const double highest = *std::max_element(now.begin(), now.end());
  MPI_Allreduce(&highest, &peak, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
}
