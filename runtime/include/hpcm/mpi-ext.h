/* Stands in for Open MPI's header of extensions. Ours (the HPCMX_ names) are all in hpcm/mpi.h. */
#ifndef HPCM_MPI_EXT_H
#define HPCM_MPI_EXT_H

#include <hpcm/mpi.h>

#endif
