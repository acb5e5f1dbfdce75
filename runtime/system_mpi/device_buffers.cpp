// Keeps device memory away from a system MPI that cannot read it.
#include "common/device_memory.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>

namespace {

using hpcm::DeviceMemory;
using hpcm::deviceMemory;

bool isSet(const char *variable) {
  const char *value = std::getenv(variable);
  return value && *value && std::string_view(value) != "0";
}

// MPICH 4 and Open MPI have these extensions.
bool answersYes(const char *function) {
  void *query = dlsym(RTLD_DEFAULT, function);
  return query && reinterpret_cast<int (*)()>(query)() != 0;
}

} // namespace

extern "C" HPCM_EXPORT int hpcm_mpi_reads_device_memory() {
  if (!deviceMemory)
    return 1;
  if (deviceMemory->vendor() == DeviceMemory::Vendor::none)
    return 0;
  // Ours, and the switches of the MPIs that have no query.
  if (std::ranges::any_of(std::array{"HPCM_MPI_GPU_AWARE", "MPICH_GPU_SUPPORT_ENABLED",
                                     "MPICH_RDMA_ENABLED_CUDA", "MV2_USE_CUDA", "MV2_USE_ROCM"},
                          isSet))
    return 1;
  return deviceMemory->vendor() == DeviceMemory::Vendor::nvidia
             ? answersYes("MPIX_Query_cuda_support")
             : answersYes("MPIX_Query_rocm_support") || answersYes("MPIX_Query_hip_support");
}

extern "C" HPCM_EXPORT void hpcm_refuse_device_buffer(const void *buffer, const char *function) {
  if (!deviceMemory)
    return;
  // MPI has been initialized by the time that a call takes a buffer.
  static const bool isAware = hpcm_mpi_reads_device_memory() != 0;
  if (isAware || deviceMemory->locate(buffer).kind != DeviceMemory::Kind::device)
    return;
  std::fflush(stdout);
  std::fprintf(stderr,
               "hpcm: error: %s was given device memory, which this MPI cannot read; build without "
               "HPCM_COMM=mpi, or on a GPU-aware MPI (set HPCM_MPI_GPU_AWARE=1 if this is one) "
               "[mpi-not-gpu-aware]\n",
               function);
  std::_Exit(1);
}
