#ifndef FIELD_H
#define FIELD_H

#include <mpi.h>
#include <vector>

template <class T> struct Datatype;
template <> struct Datatype<int> { static MPI_Datatype get() { return MPI_INT; } };
template <> struct Datatype<double> { static MPI_Datatype get() { return MPI_DOUBLE; } };

template <class T> T total(T mine, MPI_Comm comm) {
  T all = 0;
  MPI_Allreduce(&mine, &all, 1, Datatype<T>::get(), MPI_SUM, comm);
  return all;
}

// A line of cells, with a ghost at each end.
class Field {
public:
  Field(int n, MPI_Comm comm);
  Field(const Field &) = delete;
  ~Field() { delete[] cells; }
  void exchange();
  void smoothInterior(const Field &from);
  void smoothEnds(const Field &from);
  double sum() const;
  double &operator[](int i) { return cells[i]; }

private:
  int n, left, right;
  MPI_Comm comm;
  double *cells;
};

class Solver {
public:
  Solver(int n, int rank, int size);
  void step();
  void measure();
  double mass = 0, peak = 0;

private:
  int n, left, right;
  std::vector<double> now, next, outgoing, incoming;
};

#endif
