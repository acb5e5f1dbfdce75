/* A segmented sieve, one segment per rank.
 * totals receives the number and the sum of the primes, at least on rank 0. */
#ifndef SIEVE_H
#define SIEVE_H

#include "config.h"

#ifdef __cplusplus
extern "C"
#endif
    void sieve_totals(MPI_Comm comm, count_t totals[2]);

#endif
