// The compilers, folders and back ends that one run of a wrapper uses.
#pragma once

#include "wrapper/process.h"

namespace hpcm::wrapper {

enum class Device { cpu, cuda, hip };

/// What the system's mpicc adds to a command.
struct SystemMpi {
  Words compileFlags, linkFlags;
};

struct Toolchain {
  /// Holds our bin/, include/ and lib/.
  std::filesystem::path prefix;
  Device device = Device::cpu;
  /// Set under HPCM_COMM=mpi.
  std::optional<SystemMpi> systemMpi;
  /// Commands, which may have several words: `ccache gcc`.
  Words c, cxx;
  /// The CUDA toolkit that the runtime was built with, if any.
  std::string nvcc, toolkitInclude, toolkitLib;
  /// Likewise HIP.
  std::string hipcc, hipInclude, hipLib;
  /// Such as gfx90a. Empty where hipcc is to find the GPUs that are present.
  Words hipTargets;

  [[nodiscard]] bool hasLibrary(const std::string &name) const;
  [[nodiscard]] std::string deviceName() const;
  /// Whether a host compiler is, by its name, Intel's, NVIDIA's or IBM's.
  [[nodiscard]] bool hasForeignCompiler() const;

  [[nodiscard]] std::string commName() const { return systemMpi ? "mpi" : "ucx"; }

  /// What every source needs in order to include our headers.
  [[nodiscard]] Words includeFlags() const;
};

/// Reads the environment. `hostCompiler` is the value of -ccbin. Throws `Stop` on a bad setting.
Toolchain findToolchain(const std::string &hostCompiler);

std::string_view version();

} // namespace hpcm::wrapper
