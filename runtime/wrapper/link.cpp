// Which libraries a program is linked with.
#include "wrapper/steps.h"

#include <algorithm>

namespace hpcm::wrapper {
namespace {

using Kind = command_line::LinkItem::Kind;
using Names = std::initializer_list<std::string_view>;

bool isOneOf(std::string_view name, Names names) { return std::ranges::count(names, name) != 0; }

bool isReplaced(std::string_view library, Device device) {
  if (library.ends_with("_static"))
    library.remove_suffix(std::string_view("_static").size());
  if (isOneOf(library,
              {"mpi", "mpi_cxx", "mpicxx", "mpich", "mpichcxx", "mpi_ibm", "mpi_gtl_cuda", "mpl",
               "opa", "open-pal", "open-rte", "cudart", "nvToolsExt", "nvtx3interop", "nvidia-ml"}))
    return true;
  // CMake repeats what it saw on the wrapper's link line, which may have been for another back end.
  if (isOneOf(library,
              {"hpcm_checkpoint", "hpcm_ucx", "hpcm_mpi", "hpcm_cpu", "hpcm_cuda", "hpcm_hip"}))
    return true;
  // Makefiles list these whether or not they are used. A real use shows as an undefined symbol.
  return device != Device::cuda &&
         isOneOf(library, {"cuda", "cudadevrt", "culibos", "cublas", "cublasLt", "cufft", "curand",
                           "cusparse", "cusolver", "nccl", "nvrtc", "cupti"});
}

// "mpi" for /usr/lib/libmpi.so.40 and for libmpi.a; empty for any other kind of file.
std::string libraryIn(const std::string &path) {
  const std::string file = std::filesystem::path(path).filename();
  const std::size_t dot = file.find('.');
  if (!file.starts_with("lib") || dot == std::string::npos)
    return "";
  const std::string ending = file.substr(dot);
  return ending == ".a" || ending.starts_with(".so") ? file.substr(3, dot - 3) : "";
}

Words searchedAtRunTime(const std::string &folder) {
  return {"-L" + folder, "-Xlinker", "-rpath", "-Xlinker", folder};
}

// The driver's libraries, for programs that call them directly. The toolkit's stubs let a machine
// with no driver link.
Words driverLibraries(const Toolchain &toolchain) {
  const std::filesystem::path stubs = std::filesystem::path(toolchain.toolkitLib) / "stubs";
  Words words;
  for (const std::string name : {"cuda", "nvidia-ml"})
    if (exists(stubs / ("lib" + name + ".so")))
      words += {"-L" + stubs.string(), "-l" + name};
  return words;
}

} // namespace

Words linkInputs(const Build &build, const std::vector<Words> &objects) {
  const Device device = build.toolchain.device;
  Words inputs;
  for (const auto &[kind, text, input] : build.line.linkItems) {
    if (kind == Kind::Source)
      inputs += objects[input];
    else if (kind == Kind::LibraryFolder)
      inputs.push_back("-L" + text);
    else if (kind == Kind::Library && !isReplaced(text, device))
      inputs.push_back("-l" + text);
    else if (kind == Kind::Flag || (kind == Kind::File && !isReplaced(libraryIn(text), device)))
      inputs.push_back(text);
  }
  return inputs;
}

Words runtimeLibraries(const Build &build) {
  if (std::ranges::count(build.line.linkItems, command_line::LinkItem{Kind::Flag, "-r"}) != 0)
    return {};
  const Toolchain &toolchain = build.toolchain;
  Words words = searchedAtRunTime(toolchain.prefix / "lib");
  words += {"-Wl,--push-state,--as-needed,-Bdynamic"};
  words += {"-lhpcm_checkpoint", "-lhpcm_" + toolchain.commName()};
  if (toolchain.systemMpi)
    words += toolchain.systemMpi->linkFlags;
  words += {"-lhpcm_" + toolchain.deviceName(), "-lhpcm_common"};
  if (toolchain.device == Device::cuda)
    words += searchedAtRunTime(toolchain.toolkitLib) + Words{"-lcudart", "-lcudadevrt"} +
             driverLibraries(toolchain);
  if (toolchain.device == Device::hip)
    words += searchedAtRunTime(toolchain.hipLib) + Words{"-lamdhip64"};
  // nvcc links these unasked, and a launch needs the C++ library even in a C program.
  return words + Words{"-l:libstdc++.so.6", "-lm", "-lpthread", "-ldl", "-lrt", "-Wl,--pop-state"};
}

} // namespace hpcm::wrapper
