// Every header of CUB includes this one, which restores what CUDA 13 removed.
#pragma once

#include_next <cub/config.cuh>

#include <hpcm/portable/cub/removed.h>
