# All that the compiler and the runtime need, for users without root: see docs/installing.md.
name: hpc-migrate
channels:
  - conda-forge
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake>=3.25
  - make
  - ninja
  - python>=3.10
  - clangdev=22
  - llvmdev=22
  - llvm-openmp=22
  - mlir=22
  - libboost-devel
  - xxhash
  - nlohmann_json
  - ucx
  - cccl
