// CUDA 13 removed this header.
#include <cub/config.cuh>
