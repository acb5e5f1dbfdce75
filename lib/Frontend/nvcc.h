// What nvcc puts in front of every CUDA file.
//
// The file is parsed as plain C++. nvcc does not overload on __host__ and __device__, and accepts
// much that Clang's CUDA mode rejects, so all that is needed of that mode is the launch.

#define __HPCMCC__ 1
#include <cuda_runtime.h>
#include <hpcm-legacy/chevrons.h>

// Clang parses a launch's configuration as a call of this function.
int hpcmConfigureLaunch(dim3, dim3, size_t = 0, cudaStream_t = 0);

// So that a launch in migrated code becomes the same op.
#undef hpcmLaunch
#define hpcmLaunch(...) HPCM_LEGACY_LAUNCH(__VA_ARGS__)
#define HPCM_LEGACY_LAUNCH(kernel, ...) kernel HPCM_OPEN_LAUNCH __VA_ARGS__ HPCM_CLOSE_LAUNCH
