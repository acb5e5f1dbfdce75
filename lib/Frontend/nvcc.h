// What nvcc puts in front of every CUDA file, for parsing it with Clang.

// Clang declares the plain forms of these for each side apart, so they precede the pragma.
#include <new>
__attribute__((device)) void *operator new(std::size_t, void *) throw();
__attribute__((device)) void *operator new[](std::size_t, void *) throw();

// nvcc does not overload on __host__ and __device__, and accepts much that Clang's checks of them
// reject. With every function callable from both sides, only the rules of C++ remain.
#pragma clang force_cuda_host_device begin

#define __HPCMCC__ 1
#include <cuda_runtime.h>

#undef __global__
#define __global__ __attribute__((global, annotate("hpcm.kernel")))

// Clang parses a launch's configuration as a call of one of these.
extern "C" int cudaConfigureCall(dim3, dim3, size_t = 0, cudaStream_t = 0);
extern "C" int __cudaPushCallConfiguration(dim3, dim3, size_t = 0, cudaStream_t = 0);

// So that a launch in migrated code becomes the same op.
#undef hpcmLaunch
#define hpcmLaunch(...) HPCM_LEGACY_LAUNCH(__VA_ARGS__)
// clang-format off
#define HPCM_LEGACY_LAUNCH(kernel, ...) kernel<<<__VA_ARGS__>>>
// clang-format on
