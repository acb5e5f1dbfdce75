/* Messaging. Each HPCM_ name means what the MPI standard says of the MPI_ name; docs/messaging.md
 * gives the choices that the standard leaves open. */
#ifndef HPCM_MPI_H
#define HPCM_MPI_H

#include <hpcm/call_site.h>
/* Legacy code counts on its mpi.h for these two. */
#include <stddef.h>
#include <stdint.h>

/* C89 and C++98 lack `long long` and variadic macros, and -pedantic would say so. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wlong-long"
#pragma GCC diagnostic ignored "-Wvariadic-macros"

#ifdef HPCM_COMM_MPI
#include <hpcm/system/mpi.h>
#define HPCM_COMM_CHECK hpcm_object_needs_comm_mpi
#else
#define HPCM_COMM_CHECK hpcm_object_needs_comm_ucx

typedef struct HPCM_Status {
  int HPCM_SOURCE;
  int HPCM_TAG;
  int HPCM_ERROR;
  /* Private: read these with HPCM_Test_cancelled and HPCM_Get_count. */
  int hpcm_cancelled;
  size_t hpcm_bytes;
} HPCM_Status;

#include <hpcm/generated/mpi_types.h>

#include <hpcm/generated/mpi_functions.h>

HPCM_BEGIN_C
/* Does nothing, as the standard allows. */
HPCM_EXPORT int HPCM_Pcontrol(int level, ...);

/* What HPCM_COMM_DUP_FN points to. */
HPCM_EXPORT int hpcm_copy_attribute(HPCM_Comm comm, int keyval, void *extra_state, void *value,
                                    void *copy, int *flag);
HPCM_END_C
#endif

/* Handles differ between the back ends, so objects built for different ones must not link. */
HPCM_BEGIN_C
extern HPCM_EXPORT const char HPCM_COMM_CHECK;
static const char *const hpcm_comm_check __attribute__((used)) = &HPCM_COMM_CHECK;
HPCM_END_C

#pragma GCC diagnostic pop

#endif
