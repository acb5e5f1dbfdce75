// The toolkit's headers that hpcm/cuda.h and hpcm/nvtx.h do not include.
#pragma once

#include <cuda_profiler_api.h>
#include <nvtx3/nvToolsExtCudaRt.h>
