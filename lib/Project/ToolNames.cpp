#include "ToolNames.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Regex.h"

namespace hpcm {

using llvm::StringRef;

StringRef Tool::replacement() const {
  if (role == Role::Launcher)
    return "hpcm-run";
  return role == Role::CCompiler ? "hpcm-cc" : "hpcm-c++";
}

StringRef toolName(StringRef command) { return command.substr(command.find_last_of("/)}") + 1); }

std::optional<Tool> findTool(StringRef command) {
  using enum Tool::Role;
  using enum Tool::Origin;
  auto names = [](const std::string &alternatives) {
    return llvm::Regex("^(" + alternatives + ")(_r)?([-.](mpich|openmpi|hydra|mp|[0-9][0-9.]*))*$");
  };
  struct Known {
    llvm::Regex pattern;
    Tool tool;
  };
  static const Known tools[] = {
      {names("mpicc|mpigcc|mpiicc|mpiicx|mpiclang|mpipgcc|mpixlc|mpifcc(px)?|mpcc"),
       {CCompiler, Vendor}},
      {names("mpi(cxx|c\\+\\+|CC|g\\+\\+|gxx|icpc|icpx|clang\\+\\+|pgc\\+\\+|xlC|xlcxx|FCC(px)?)|"
             "mpCC"),
       {CxxCompiler, Vendor}},
      {names("nvcc|nvcc_wrapper"), {CudaCompiler, Vendor}},
      {names("mpirun|mpiexec|orterun"), {Launcher, Vendor}},
      {names("([a-z0-9_]+-linux-gnu-)?gcc|cc|clang|icc|icx|pgcc|nvc|xlc"), {CCompiler, Plain}},
      {names("([a-z0-9_]+-linux-gnu-)?g\\+\\+|c\\+\\+|CC|clang\\+\\+|icpc|icpx|pgCC|pgc\\+\\+|"
             "nvc\\+\\+|xlC|xlc\\+\\+"),
       {CxxCompiler, Plain}},
      {names("hpcm-cc"), {CCompiler, Ours}},
      {names("hpcm-c\\+\\+"), {CxxCompiler, Ours}},
      {names("hpcm-run"), {Launcher, Ours}},
  };
  StringRef name = toolName(command);
  if (name.empty() || command.starts_with("-"))
    return std::nullopt;
  for (const auto &[pattern, tool] : tools)
    if (pattern.match(name))
      return tool;
  return std::nullopt;
}

bool isCommandPrefix(StringRef command) {
  return llvm::is_contained(
      {"ccache", "sccache", "distcc", "icecc", "time", "env", "exec", "nice", "scorep"},
      command.substr(command.rfind('/') + 1));
}

} // namespace hpcm
