/* The static library's only source.
 * Its datatype and its choice of collective come from the generated header. */
#include <stdlib.h>

#include "sieve.h"

void sieve_totals(MPI_Comm comm, count_t totals[2]) {
  int rank, size;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
  const int low = 2 + (PRIME_LIMIT - 2) * rank / size;
  const int high = 2 + (PRIME_LIMIT - 2) * (rank + 1) / size;
  char *crossed = calloc(high - low, 1);
  if (!crossed)
    MPI_Abort(comm, 1);

  for (int d = 2; d * d < high; d++)
    for (int m = d * d >= low ? d * d : (low + d - 1) / d * d; m < high; m += d)
      crossed[m - low] = 1;
  count_t mine[2] = {0, 0};
  for (int i = low; i < high; i++)
    if (!crossed[i - low]) {
      mine[0]++;
      mine[1] += i;
    }
  free(crossed);

#ifdef PRIMES_USE_ALLREDUCE
  MPI_Allreduce(mine, totals, 2, COUNT_DATATYPE, MPI_SUM, comm);
#else
  MPI_Reduce(mine, totals, 2, COUNT_DATATYPE, MPI_SUM, 0, comm);
#endif
}
