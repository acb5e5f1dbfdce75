/* hpcm/mpi.h under HPCM_COMM=mpi: our names for the system's own types, constants and calls, so
 * that a communicator can go to a library that was built on that MPI. */
#ifndef HPCM_SYSTEM_MPI_H
#define HPCM_SYSTEM_MPI_H

/* Migrated code has its own C++ bindings, and the system's would need another library. */
#ifndef MPICH_SKIP_MPICXX
#define MPICH_SKIP_MPICXX 1
#endif
#ifndef OMPI_SKIP_MPICXX
#define OMPI_SKIP_MPICXX 1
#endif
#include <mpi.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#include <hpcm/generated/mpi_system.h>
#include <hpcm/system/removed.h>

#undef HPCMX_CUDA_AWARE_SUPPORT
#undef HPCMX_Query_cuda_support
#ifndef HPCM_DEVICE_CUDA
/* The cpu device's memory is the host's. */
#define HPCMX_CUDA_AWARE_SUPPORT 1
HPCM_INLINE int HPCMX_Query_cuda_support(void) { return 1; }
#elif defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT
#define HPCMX_CUDA_AWARE_SUPPORT 1
#define HPCMX_Query_cuda_support MPIX_Query_cuda_support
#else
#define HPCMX_CUDA_AWARE_SUPPORT 0
HPCM_INLINE int HPCMX_Query_cuda_support(void) { return 0; }
#endif

#endif
