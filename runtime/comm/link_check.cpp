#include <hpcm/mpi.h>

const char hpcm_object_needs_comm_ucx = 0;
