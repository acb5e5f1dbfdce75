# What stands in for the CUDA toolkit: the version of its API, and a folder with bin, include and lib.
set(_hpcm_cuda_version 12.0.0)
set(_hpcm_toolkit "${CMAKE_BINARY_DIR}/hpcm")
# The wrappers link each of these by name on cuda, and drop it for other devices.
set(_hpcm_cuda_libraries cudart cudadevrt cublas cublasLt cufft curand cusparse cusolver nvrtc cupti
                         nvToolsExt)
