#include "wrapper/toolchain.h"

#include "command_line/command_line.h"

#include <algorithm>
#include <array>
#include <cstdlib>

namespace hpcm::wrapper {
namespace {

namespace fs = std::filesystem;

std::string setting(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

bool isOurWrapper(const std::string &program) {
  std::error_code ignored;
  return fs::path(program).filename().string().starts_with("hpcm-c") ||
         fs::canonical(findProgram(program).value_or(""), ignored)
             .filename()
             .string()
             .starts_with("hpcm-c");
}

bool isMpiWrapper(const std::string &program) {
  return fs::path(program).filename().string().starts_with("mpi");
}

Words compilerFrom(const char *variable, const std::string &otherwise) {
  Words command = command_line::splitWords(setting(variable));
  if (command.empty())
    command = {otherwise};
  for (const std::string &word : command)
    if (!word.starts_with('-') && isOurWrapper(word))
      refuse("the host compiler '" + word + "' is this wrapper: set " + variable +
             " to a real one");
  return command;
}

// A script named as the host compiler may lead back here, and would then fork without end.
void refuseEndlessNesting() {
  constexpr std::size_t most = 8;
  const std::string marks = setting("HPCM_WRAPPER_DEPTH") + ".";
  if (marks.size() > most)
    refuse("the host compiler runs this wrapper again: set HPCM_CC and HPCM_CXX to real compilers");
  setenv("HPCM_WRAPPER_DEPTH", marks.c_str(), 1);
}

// Makefiles name the compiler of their home cluster, which may not be here.
std::string cxxFromCcbin(const std::string &ccbin) {
  if (ccbin.empty() || isMpiWrapper(ccbin) || isOurWrapper(ccbin))
    return "c++";
  std::error_code ignored;
  std::string program = fs::is_directory(ccbin, ignored) ? ccbin + "/g++" : ccbin;
  if (findProgram(program))
    return program;
  say("warning", "there is no '" + program + "' for -ccbin, so it is ignored [missing-ccbin]");
  return "c++";
}

bool hasNvidiaGpu() {
  std::error_code ignored;
  for (const fs::directory_entry &entry : fs::directory_iterator("/dev", ignored)) {
    const std::string name = entry.path().filename();
    if (name.starts_with("nvidia") && name.find_first_of("0123456789") == 6)
      return true;
  }
  return false;
}

bool hasAmdGpu() {
  std::error_code ignored;
  return fs::exists("/dev/kfd", ignored);
}

Device chooseDevice(const Toolchain &toolchain) {
  struct Gpu {
    Device device;
    std::string name, compiler, path, software;
    bool (*isPresent)();
  };
  const std::string name = setting("HPCM_DEVICE");
  if (name == "cpu")
    return Device::cpu;
  std::string unused;
  for (const Gpu &gpu :
       {Gpu{Device::cuda, "cuda", "nvcc", toolchain.nvcc, "the CUDA toolkit", hasNvidiaGpu},
        Gpu{Device::hip, "hip", "hipcc", toolchain.hipcc, "HIP", hasAmdGpu}}) {
    if (name.empty() ? !gpu.isPresent() : name != gpu.name)
      continue;
    if (toolchain.hasLibrary("hpcm_" + gpu.name) && findProgram(gpu.path))
      return gpu.device;
    unused = "install " + gpu.software + " and build the runtime again";
    if (!name.empty())
      refuse("HPCM_DEVICE=" + gpu.name + ", but the runtime has no " + gpu.name +
             " device or its " + gpu.compiler + " is gone: " + unused);
  }
  if (!name.empty())
    refuse("HPCM_DEVICE is '" + name + "', but must be cpu, cuda or hip");
  if (!unused.empty())
    say("warning", "building for cpu although there is a GPU: " + unused +
                       ", or set HPCM_DEVICE=cpu [unused-gpu]");
  return Device::cpu;
}

Words chooseHipTargets() {
  const std::string names = setting("HPCM_HIP_ARCH");
  if (names.empty())
    return hasAmdGpu() ? Words{} : Words{"gfx90a"};
  Words targets = command_line::splitList(names);
  for (const std::string &target : targets)
    if (!target.starts_with("gfx") ||
        target.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789:+-") != std::string::npos)
      refuse("HPCM_HIP_ARCH has '" + target + "', but must list AMD targets such as gfx90a");
  return targets;
}

// MPICH, Open MPI and their descendants all print their command for -show.
SystemMpi askSystemMpi() {
  const Words mpicc = compilerFrom("HPCM_MPICC", "mpicc");
  Words shown = command_line::splitWords(outputOf(mpicc + Words{"-show"}));
  if (shown.empty())
    refuse("HPCM_COMM=mpi, but '" + quoted(mpicc) +
           " -show' prints nothing: install an MPI, or set HPCM_MPICC to its C wrapper");
  shown.erase(shown.begin());
  const command_line::CommandLine line = command_line::parse(shown, command_line::Syntax::Gcc);

  SystemMpi mpi{{"-DHPCM_COMM_MPI"}, {}};
  for (const auto &[name, value] : line.preprocessorFlags)
    if (name != "-I" || value != "/usr/include")
      mpi.compileFlags += command_line::toArguments({{name == "-I" ? "-isystem" : name, value}});
  for (const command_line::LinkItem &item : line.linkItems) {
    using Kind = command_line::LinkItem::Kind;
    const char *option = item.kind == Kind::Library         ? "-l"
                         : item.kind == Kind::LibraryFolder ? "-L"
                                                            : "";
    mpi.linkFlags.push_back(option + item.text);
  }
  return mpi;
}

std::optional<SystemMpi> chooseComm() {
  const std::string name = setting("HPCM_COMM");
  if (name == "mpi")
    return askSystemMpi();
  if (!name.empty() && name != "ucx")
    refuse("HPCM_COMM is '" + name + "', but must be ucx or mpi");
  return std::nullopt;
}

} // namespace

bool Toolchain::hasLibrary(const std::string &name) const {
  return fs::exists(prefix / "lib" / ("lib" + name + ".so"));
}

std::string Toolchain::deviceName() const {
  return device == Device::cuda ? "cuda" : device == Device::hip ? "hip" : "cpu";
}

bool Toolchain::hasForeignCompiler() const {
  constexpr std::array starts = {"icc", "icx", "icp", "pgc",  "pgC",
                                 "nvc", "xlc", "xlC", "mpii", "ibm-clang"};
  return std::ranges::any_of(c + cxx, [&](const std::string &word) {
    const std::string name = fs::path(word).filename();
    return std::ranges::any_of(starts, [&](const char *start) { return name.starts_with(start); });
  });
}

Words Toolchain::includeFlags() const {
  Words flags = {device == Device::cuda  ? "-DHPCM_DEVICE_CUDA"
                 : device == Device::hip ? "-DHPCM_DEVICE_HIP"
                                         : "-DHPCM_DEVICE_CPU"};
  // Moving the system's own folder forward would break the C++ library's #include_next.
  if (prefix != "/usr")
    flags += {"-isystem", prefix / "include"};
  if (device == Device::cuda && toolkitInclude != "/usr/include")
    flags += {"-isystem", toolkitInclude};
  if (device == Device::hip && fs::path(hipInclude) / "" != "/usr/include/")
    flags += {"-isystem", hipInclude};
  if (device != Device::cuda)
    flags += {"-isystem", prefix / "include/hpcm/libraries"};
  else if (fs::exists(fs::path(toolkitInclude) / "cccl"))
    flags += {"-isystem", prefix / "include/hpcm/cuda/cccl", "-isystem",
              fs::path(toolkitInclude) / "cccl"};
  return systemMpi ? flags + systemMpi->compileFlags : flags;
}

Toolchain findToolchain(const std::string &hostCompiler) {
  refuseEndlessNesting();
  Toolchain toolchain;
  toolchain.systemMpi = chooseComm();
  toolchain.prefix = fs::canonical("/proc/self/exe").parent_path().parent_path();
  toolchain.c = compilerFrom("HPCM_CC", "cc");
  toolchain.cxx =
      compilerFrom("HPCM_CXX", setting("HPCM_CXX").empty() ? cxxFromCcbin(hostCompiler) : "c++");
  toolchain.nvcc = HPCM_NVCC;
  toolchain.toolkitInclude = HPCM_TOOLKIT_INCLUDE;
  toolchain.toolkitLib = HPCM_TOOLKIT_LIB;
  toolchain.hipcc = HPCM_HIPCC;
  toolchain.hipInclude = HPCM_HIP_INCLUDE;
  toolchain.hipLib = HPCM_HIP_LIB;
  toolchain.device = chooseDevice(toolchain);
  if (toolchain.device == Device::hip)
    toolchain.hipTargets = chooseHipTargets();
  return toolchain;
}

std::string_view version() { return HPCM_VERSION_TEXT; }

} // namespace hpcm::wrapper
