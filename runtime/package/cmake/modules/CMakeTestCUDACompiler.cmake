# find_package(hpcm) has run the wrapper already, and the wrapper adds its own libraries.
set(CMAKE_CUDA_COMPILER_WORKS TRUE)
