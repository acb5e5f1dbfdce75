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

HPCM_BEGIN_C
HPCM_EXPORT int hpcm_mpi_reads_device_memory(void);
/* Ends the process with a message, where that MPI would crash. */
HPCM_EXPORT void hpcm_refuse_device_buffer(const void *buffer, const char *function);
/* A wait must leave the handle of such a request, which MPI gives no way to recognise. */
HPCM_EXPORT void hpcm_note_persistent_request(void);
HPCM_END_C

#include <hpcm/generated/mpi_system.h>
#include <hpcm/system/deferred.h>
#include <hpcm/system/removed.h>

#undef HPCMX_CUDA_AWARE_SUPPORT
#undef HPCMX_Query_cuda_support
#define HPCMX_Query_cuda_support hpcm_mpi_reads_device_memory
/* The cpu device's memory is the host's. */
#if defined(HPCM_DEVICE_CUDA) && !(defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT)
#define HPCMX_CUDA_AWARE_SUPPORT 0
#elif defined(HPCM_DEVICE_HIP) && !(defined(MPIX_ROCM_AWARE_SUPPORT) && MPIX_ROCM_AWARE_SUPPORT)
#define HPCMX_CUDA_AWARE_SUPPORT 0
#else
#define HPCMX_CUDA_AWARE_SUPPORT 1
#endif

#endif
