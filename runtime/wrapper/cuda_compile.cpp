// The steps that nvcc runs for the cuda device.
#include "wrapper/gpu_targets.h"
#include "wrapper/steps.h"

#include <algorithm>
#include <fstream>
#include <sstream>

namespace hpcm::wrapper {
namespace {

namespace fs = std::filesystem;

// nvcc splits the value of an option at commas.
std::string escaped(std::string_view value) {
  std::string text;
  for (const char letter : value)
    text += letter == ',' ? "\\," : std::string(1, letter);
  return text;
}

Words forHostCompiler(const Words &flags) {
  Words words;
  for (const std::string &flag : flags)
    words += {"-Xcompiler", escaped(quoted({flag}))};
  return words;
}

Words targetFlags(const Build &build) {
  const Words &given = build.line.deviceTargets;
  if (given.empty())
    return given;
  const std::string known = outputOf({build.toolchain.nvcc, "--list-gpu-arch"});
  Words live = withLiveTargets(given, architecturesIn(known));
  if (live != given && !build.runner.onlyShows())
    say("remark", "this nvcc has dropped a target on the command line; building with " +
                      quoted(live) + " [dead-gpu-target]");
  return live;
}

Words nvccCommand(const Build &build) {
  const Words &host = build.toolchain.cxx;
  // nvcc takes one word: the compiler, with neither a launcher before it nor its flags.
  const auto flags = std::find_if(host.begin() + 1, host.end(),
                                  [](const std::string &word) { return word.starts_with('-'); });
  Words command = {build.toolchain.nvcc, "-ccbin", *(flags - 1)};
  command += forHostCompiler(Words(flags, host.end()) + build.line.hostFlags) + targetFlags(build);
  // The device library and the program must share one copy of the CUDA runtime.
  std::ranges::copy_if(build.line.deviceFlags, std::back_inserter(command),
                       [](const std::string &flag) { return !flag.starts_with("--cudart"); });
  return command;
}

// Thrust, CUB and libcu++ reject older standards since CUDA 13, which moved them into `cccl`.
bool needsCxx17(const Build &build, const Words &nvcc, const Unit &unit) {
  if (!fs::exists(fs::path(build.toolchain.toolkitInclude) / "cccl"))
    return false;
  const std::string headers = outputOf(nvcc + build.toolchain.includeFlags() +
                                       Words{"-std=c++17", "-M", "-x", "cu", unit.input.path});
  return headers.find("/cccl/cuda/") != std::string::npos;
}

std::string bytesOf(const fs::path &path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

// The objects and archives among the arguments of a link.
Words staticInputs(const Words &inputs) {
  Words files;
  for (const std::string &input : inputs) {
    if (!input.starts_with('-') && (input.ends_with(".o") || input.ends_with(".a")))
      files.push_back(input);
    if (!input.starts_with("-l"))
      continue;
    for (const std::string &folder : inputs) {
      const std::string archive =
          folder.substr(std::min<std::size_t>(2, folder.size())) + "/lib" + input.substr(2) + ".a";
      if (folder.starts_with("-L") && fs::exists(archive)) {
        files.push_back(archive);
        break;
      }
    }
  }
  return files;
}

} // namespace

bool anyInputHolds(const Words &inputs, std::string_view bytes) {
  return std::ranges::any_of(staticInputs(inputs), [&](const std::string &file) {
    return bytesOf(file).find(bytes) != std::string::npos;
  });
}

void compileForCuda(const Build &build, const Unit &unit) {
  if (unit.mode == Mode::Assemble)
    refuse("nvcc has no -S: use -ptx for the device code");
  Words command = nvccCommand(build) + Words{"-D__HPCMCC__", "-include", "hpcm/cuda.h"};
  for (const auto &[name, value] : build.line.preprocessorFlags) {
    const bool nvccHasIt = name.size() == 2 || name == "-isystem" || name == "-include";
    command += nvccHasIt ? Words{name, escaped(value)} : forHostCompiler({name, value});
  }
  if (const std::size_t plus = build.line.standard.find("++"); plus != std::string::npos) {
    std::string year = build.line.standard.substr(plus + 2);
    if (year == "98" || year == "03" || year == "0x")
      year = "11";
    if ((year == "11" || year == "14") && needsCxx17(build, command, unit))
      year = "17";
    command.push_back("-std=c++" + year);
  }
  if (build.line.relocatableDeviceCode)
    command.emplace_back("-rdc=true");
  Unit made = unit;
  if (unit.mode == Mode::CheckSyntax)
    made = {unit.input, Mode::Compile, build.runner.scratchFile(".o"), {}};
  Words dependencyFlags = unit.dependencyFlags;
  std::ranges::replace(dependencyFlags, std::string("-MQ"), std::string("-MT"));
  build.runner.run(command + build.toolchain.includeFlags() + dependencyFlags +
                   outputFlags(made.mode, made.output) + Words{"-x", "cu", unit.input.path});
}

void linkDeviceCode(const Build &build, const Words &inputs, const std::string &output) {
  build.runner.run(nvccCommand(build) + Words{"-Xcompiler", "-fPIC", "-dlink", "-o", output} +
                   staticInputs(inputs));
}

// nvcc would do this step unasked when it links, and mpicxx would not. Only the objects can tell
// which of the two we stand in for.
Words missingDeviceLink(const Build &build, const Words &inputs) {
  if (build.toolchain.device != Device::cuda || !anyInputHolds(inputs, "__nv_relfatbin") ||
      anyInputHolds(inputs, "__cudaPrelinkedFatbins"))
    return {};
  std::string object = build.runner.scratchFile(".o");
  linkDeviceCode(build, inputs, object);
  return {object};
}

} // namespace hpcm::wrapper
