#include "BuildSearch.h"
#include "ToolNames.h"
#include "VendorFlags.h"

#include "command_line/command_line.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

namespace hpcm {
namespace {

using llvm::StringRef;
namespace cl = command_line;

/// Ours must be the only mpi.h and CUDA headers that the parser finds, but for the tree's own.
bool holdsVendorHeaders(const fs::path &folder, const SourceTree &tree) {
  // Our CMake package puts stand-ins there, in a build folder.
  if (folder.native().ends_with("/hpcm/include"))
    return true;
  if (pathWithin(tree.root, folder))
    return false;
  std::error_code ignored;
  return isVendorFolder(folder.native()) || fs::exists(folder / "mpi.h", ignored) ||
         fs::exists(folder / "cuda_runtime.h", ignored) ||
         fs::exists(folder / "../cuda_runtime.h", ignored);
}

void addHostFlag(StringRef flag, std::vector<std::string> &flags) {
  static const llvm::Regex changesParse(
      "^-(ansi|pthread|fopenmp-simd|f(no-)?(un)?signed-char|f(no-)?(exceptions|rtti|char8_t)|"
      "fms-extensions|fgnu89-inline|ffast-math|fshort-(enums|wchar)|ftemplate-depth=[0-9]+|"
      "fconstexpr-depth=[0-9]+)$"
#ifdef __x86_64__
      "|^-m(arch=(native|x86-64(-v[234])?|haswell|broadwell|skylake(-avx512)?|znver[1-4])|"
      "s?sse[234]?(\\.[12])?|avx2?|avx512(f|cd|bw|dq|vl)|fma|f16c|bmi2?|popcnt|aes)$"
#endif
  );
  if (flag == "-fopenmp" || flag.starts_with("-fopenmp=")) {
    flags.emplace_back("-fopenmp");
  } else if (changesParse.match(flag)) {
    flags.push_back(flag.str());
  } else if (flag.consume_front("-Wp,")) {
    for (StringRef item : llvm::split(flag, ','))
      if (item.size() > 2 && (item.starts_with("-D") || item.starts_with("-U")))
        flags.push_back(item.str());
  }
}

std::vector<std::string> parseFlagsOf(const cl::CommandLine &line, const fs::path &directory,
                                      const SourceTree &tree, FolderMap mapFolder) {
  std::vector<cl::Option> options;
  for (cl::Option option : line.preprocessorFlags) {
    if (option.name == "-include" || option.name == "-imacros") {
      // If it is not in the working folder, the compiler looks along the include path.
      std::error_code ignored;
      if (fs::path file = resolve(directory / option.value); fs::exists(file, ignored))
        option.value = fs::exists(mapFolder(file), ignored) ? mapFolder(file) : file;
    } else if (option.name != "-D" && option.name != "-U") {
      option.value = mapFolder(resolve(directory / option.value));
      if (holdsVendorHeaders(option.value, tree))
        continue;
    }
    options.push_back(std::move(option));
  }
  std::vector<std::string> flags = cl::toArguments(options);
  for (const std::string &flag : line.hostFlags)
    addHostFlag(flag, flags);
  return flags;
}

std::optional<Language> languageOf(const cl::Input &input, std::optional<Tool> tool,
                                   cl::Syntax syntax) {
  switch (input.language) {
  case cl::Language::C: {
    // g++ compiles a .c file as C++; nvcc does not.
    bool isCxxDriver = tool && tool->role == Tool::Role::CxxCompiler && syntax == cl::Syntax::Gcc;
    return isCxxDriver && input.forcedLanguage.empty() ? Language::Cxx : Language::C;
  }
  case cl::Language::Cxx:
    return Language::Cxx;
  case cl::Language::Cuda:
    return Language::Cuda;
  case cl::Language::Other:
    break;
  }
  return std::nullopt;
}

} // namespace

CompileCommands toCompileCommands(const Invocation &invocation, const SourceTree &tree,
                                  FolderMap mapFolder) {
  auto compiler = llvm::find_if_not(invocation.arguments, isCommandPrefix);
  if (compiler == invocation.arguments.end())
    return {};
  std::optional<Tool> tool = findTool(*compiler);
  cl::Syntax syntax = cl::Syntax::Detect;
  if (tool && tool->origin != Tool::Origin::Ours)
    syntax = tool->role == Tool::Role::CudaCompiler ? cl::Syntax::Nvcc : cl::Syntax::Gcc;
  cl::CommandLine line =
      cl::parse({compiler + 1, invocation.arguments.end()}, syntax, invocation.directory);
  if (line.mode >= cl::Mode::ListDependencies)
    return {};

  std::vector<std::string> flags = parseFlagsOf(line, invocation.directory, tree, mapFolder);
  CompileCommands commands;
  for (const cl::Input &input : line.inputs) {
    std::optional<Language> language = languageOf(input, tool, line.syntax);
    if (!language || input.path == "-")
      continue;
    commands.push_back({resolve(invocation.directory / input.path), mapFolder(invocation.directory),
                        *language, flags});
    // gcc ignores the standard of the other language, where Clang stops.
    if (!line.standard.empty() &&
        StringRef(line.standard).contains("++") == (language != Language::C))
      commands.back().flags.push_back("-std=" + line.standard);
  }
  return commands;
}

} // namespace hpcm
