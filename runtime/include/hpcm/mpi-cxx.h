/* hpcm/mpi.h, and in C++ the bindings of MPI-2 that MPI-3 removed: HPCM::COMM_WORLD and so on.
 * They are a header of their own, because programs that do without them define INT or MAX. */
#ifndef HPCM_MPI_CXX_H
#define HPCM_MPI_CXX_H

#include <hpcm/mpi.h>

#ifdef __cplusplus
extern "C++" {
#include <hpcm/cxx/constants.h>
}
#endif

#endif
