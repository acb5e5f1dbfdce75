// The steps that hipcc runs for the hip device.
#include "wrapper/steps.h"

#include <algorithm>

namespace hpcm::wrapper {
namespace {

bool hasDeviceFlag(const Build &build, const std::string &flag) {
  return std::ranges::count(build.line.deviceFlags, flag) != 0;
}

Words hipccCommand(const Build &build) {
  // hipcc would build for NVIDIA if it found nvcc.
  Words command = {"env", "HIP_PLATFORM=amd", build.toolchain.hipcc};
  for (const std::string &target : build.toolchain.hipTargets)
    command.push_back("--offload-arch=" + target);
  return command;
}

// nvcc's options that change what a kernel computes, or how it is debugged. The rest only tune.
Words translatedDeviceFlags(const Build &build) {
  const bool fast = hasDeviceFlag(build, "--use_fast_math");
  Words flags;
  if (hasDeviceFlag(build, "--ftz=true") || (fast && !hasDeviceFlag(build, "--ftz=false")))
    flags.emplace_back("-fgpu-flush-denormals-to-zero");
  auto isRough = [&](const std::string &option) {
    return hasDeviceFlag(build, option + "=false") ||
           (fast && !hasDeviceFlag(build, option + "=true"));
  };
  if (isRough("--prec-div") && isRough("--prec-sqrt"))
    flags.emplace_back("-fno-hip-fp32-correctly-rounded-divide-sqrt");
  if (hasDeviceFlag(build, "--fmad=false"))
    flags.emplace_back("-ffp-contract=off");
  if (hasDeviceFlag(build, "--generate-line-info"))
    flags.emplace_back("-gline-tables-only");
  // nvcc optimizes kernels whatever -O says.
  return flags +
         (hasDeviceFlag(build, "--device-debug") ? Words{"-g"} : Words{"-Xarch_device", "-O3"});
}

// Debian installs OpenMP for one version of Clang at a time, which need not be hipcc's.
Words openMpFallback() {
  namespace fs = std::filesystem;
  std::error_code ignored;
  for (const auto &llvm : fs::directory_iterator("/usr/lib", ignored))
    if (llvm.path().filename().string().starts_with("llvm-"))
      for (const auto &version : fs::directory_iterator(llvm.path() / "lib/clang", ignored))
        if (fs::exists(version.path() / "include/omp.h", ignored))
          return {"-idirafter", version.path() / "include"};
  return {};
}

} // namespace

void compileForHip(const Build &build, const Unit &unit) {
  if (unit.mode == Mode::DeviceCode)
    refuse("the hip device has no PTX: set HPCM_DEVICE=cuda, or use -S for its assembly");
  const Words standard = kernelStandardFlag(build.line.standard);
  Words command = hipccCommand(build) + (standard.empty() ? Words{"-std=gnu++17"} : standard) +
                  translatedDeviceFlags(build) + build.line.hostFlags;
  // nvcc accepts these, and the line's warning options were written for another compiler.
  command += {"-Wno-c++11-narrowing",
              "-Wno-register",
              "-Wno-pass-failed",
              "-Wno-unknown-warning-option",
              "-Wno-unused-command-line-argument",
              "-Wno-ignored-optimization-argument"};
  if (std::ranges::count(build.line.hostFlags, "-fopenmp") != 0)
    command += openMpFallback();
  if (build.line.relocatableDeviceCode)
    command.emplace_back("-fgpu-rdc");
  if (unit.mode == Mode::Assemble)
    command.emplace_back("--cuda-device-only");
  else if (unit.mode == Mode::Preprocess || unit.mode == Mode::ListDependencies)
    command.emplace_back("--cuda-host-only");
  command += Words{"-D__HPCMCC__", "-include", "hpcm/cuda.h"} +
             command_line::toArguments(build.line.preprocessorFlags) +
             build.toolchain.includeFlags() + unit.dependencyFlags;
  // Without -c, hipcc would add what a link needs.
  if (unit.mode != Mode::Compile)
    command.emplace_back("-c");
  build.runner.run(command + outputFlags(unit.mode, unit.output) +
                   Words{"-x", "hip", unit.input.path});
}

std::optional<Words> hipLinker(const Build &build, const Words &inputs) {
  if (build.toolchain.device != Device::hip)
    return std::nullopt;
  const Words command = hipccCommand(build) + Words{"-Wno-unused-command-line-argument"};
  if (anyInputHolds(inputs, "__CLANG_OFFLOAD_BUNDLE__hip")) {
    // The objects hold bitcode, and the first lld on Debian's path may be too old to read it.
    const std::string resources = outputOf(command + Words{"-print-resource-dir"});
    return command +
           Words{"-fgpu-rdc", "-B" + resources.substr(0, resources.find('\n')) + "/../../../bin"};
  }
  // Clang's OpenMP library serves GCC's objects too, but not the other way round.
  return anyInputHolds(inputs, "__kmpc_") ? std::optional(command) : std::nullopt;
}

} // namespace hpcm::wrapper
