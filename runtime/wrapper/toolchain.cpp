#include "wrapper/toolchain.h"

#include "command_line/command_line.h"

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

Device chooseDevice(const Toolchain &toolchain) {
  const std::string name = setting("HPCM_DEVICE");
  const bool hasCuda = toolchain.hasLibrary("hpcm_cuda") && findProgram(toolchain.nvcc);
  const std::string cure = "install the CUDA toolkit and build the runtime again";
  if (name == "cpu")
    return Device::cpu;
  if (name == "cuda" && !hasCuda)
    refuse("HPCM_DEVICE=cuda, but the runtime has no cuda device or its nvcc is gone: " + cure);
  if (name == "cuda")
    return Device::cuda;
  if (name == "hip")
    refuse("HPCM_DEVICE=hip is not available yet: use cpu or cuda");
  if (!name.empty())
    refuse("HPCM_DEVICE is '" + name + "', but must be cpu or cuda");
  if (!hasNvidiaGpu())
    return Device::cpu;
  if (!hasCuda)
    say("warning", "building for cpu although there is a GPU: " + cure +
                       ", or set HPCM_DEVICE=cpu [unused-gpu]");
  return hasCuda ? Device::cuda : Device::cpu;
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
      mpi.compileFlags +=
          name == "-I" ? Words{"-isystem", value} : command_line::toArguments({{name, value}});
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

Words Toolchain::includeFlags() const {
  Words flags = {device == Device::cuda ? "-DHPCM_DEVICE_CUDA" : "-DHPCM_DEVICE_CPU"};
  // Moving the system's own folder forward would break the C++ library's #include_next.
  if (prefix != "/usr")
    flags += {"-isystem", prefix / "include"};
  if (device == Device::cuda && toolkitInclude != "/usr/include")
    flags += {"-isystem", toolkitInclude};
  return systemMpi ? flags + systemMpi->compileFlags : flags;
}

Toolchain findToolchain(const std::string &hostCompiler) {
  Toolchain toolchain;
  toolchain.systemMpi = chooseComm();
  toolchain.prefix = fs::canonical("/proc/self/exe").parent_path().parent_path();
  toolchain.c = compilerFrom("HPCM_CC", "cc");
  toolchain.cxx =
      compilerFrom("HPCM_CXX", setting("HPCM_CXX").empty() ? cxxFromCcbin(hostCompiler) : "c++");
  toolchain.nvcc = HPCM_NVCC;
  toolchain.toolkitInclude = HPCM_TOOLKIT_INCLUDE;
  toolchain.toolkitLib = HPCM_TOOLKIT_LIB;
  toolchain.device = chooseDevice(toolchain);
  return toolchain;
}

std::string_view version() { return HPCM_VERSION_TEXT; }

} // namespace hpcm::wrapper
