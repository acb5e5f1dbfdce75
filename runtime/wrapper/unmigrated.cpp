#include "wrapper/unmigrated.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <sstream>

namespace hpcm::wrapper {
namespace {

namespace fs = std::filesystem;

bool isProbe(const Input &input) {
  const fs::path path = fs::absolute(input.path);
  const std::string folder = path.parent_path();
  return path.stem() == "conftest" ||
         std::ranges::any_of(
             std::array{"/CMakeFiles/CMakeScratch/", "/CMakeFiles/CMakeTmp", "/meson-private/tmp"},
             [&](const char *name) {
               return folder.find(name) != std::string::npos ||
                      fs::current_path().string().find(name) != std::string::npos;
             });
}

// The APIs whose real headers the back ends do not bring.
Words replacedApis(const Toolchain &toolchain) {
  Words apis;
  if (!toolchain.systemMpi)
    apis.emplace_back("mpi");
  if (toolchain.device != Device::cuda)
    apis.emplace_back("cuda");
  return apis;
}

void addOldNames(CommandLine &line, const Toolchain &toolchain) {
  for (const std::string &api : replacedApis(toolchain))
    line.preprocessorFlags.insert(line.preprocessorFlags.begin(),
                                  {"-isystem", toolchain.prefix / "share/hpcm/old-names" / api});
}

// As a compiler writes a path for make.
std::string escaped(const fs::path &folder) {
  std::string text;
  for (const char letter : (folder / "").string()) {
    if (letter == ' ' || letter == '#')
      text += '\\';
    text.append(letter == '$' ? 2 : 1, letter);
  }
  return text;
}

} // namespace

void answerProbes(CommandLine &line, const Toolchain &toolchain) {
  if (std::ranges::none_of(line.inputs, isProbe))
    return;
  addOldNames(line, toolchain);
  for (const std::string &api : replacedApis(toolchain))
    line.preprocessorFlags.push_back({"-include", "hpcm-" + api + "-symbols.h"});
}

std::optional<PreBuild> PreBuild::fromEnvironment() {
  const char *master = std::getenv("HPCM_MASTER_COPY");
  const char *migrated = std::getenv("HPCM_MIGRATED_COPY");
  if (!master || !migrated)
    return std::nullopt;
  PreBuild trees;
  trees.master = fs::weakly_canonical(master);
  trees.migrated = fs::weakly_canonical(migrated);
  return trees;
}

void PreBuild::redirect(CommandLine &line, const Toolchain &toolchain) const {
  // The migrated copy lacks the build folder, even where that lies in the master copy.
  const auto counterpart = [&](const std::string &path) -> std::optional<std::string> {
    std::error_code ignored;
    const fs::path relative = fs::weakly_canonical(path, ignored).lexically_relative(master);
    if (relative.empty() || *relative.begin() == ".." || !fs::exists(migrated / relative, ignored))
      return std::nullopt;
    return (migrated / relative).lexically_normal();
  };
  std::vector<command_line::Option> options, originals;
  for (const command_line::Option &option : line.preprocessorFlags) {
    const bool isMacro = option.name == "-D" || option.name == "-U";
    const std::optional<std::string> copy = isMacro ? std::nullopt : counterpart(option.value);
    if (!isMacro && !copy && !toolchain.systemMpi && fs::exists(fs::path(option.value) / "mpi.h"))
      continue;
    options.push_back({option.name, copy.value_or(option.value)});
    // For headers that the build generates among the sources.
    if (copy && fs::is_directory(*copy))
      originals.push_back({"-idirafter", option.value});
  }
  options.insert(options.end(), originals.begin(), originals.end());
  line.preprocessorFlags = std::move(options);
  for (Input &input : line.inputs)
    input.path = counterpart(input.path).value_or(input.path);
  addOldNames(line, toolchain);
  // The build's own definitions may name constants of MPI before any header has.
  if (std::ranges::any_of(line.preprocessorFlags,
                          [](const command_line::Option &option) {
                            return option.name == "-D" &&
                                   option.value.find("=MPI_") != std::string::npos;
                          }) &&
      !toolchain.systemMpi)
    line.preprocessorFlags.push_back({"-include", "hpcm-mpi-names.h"});
}

void PreBuild::addMasterDependencies(const CommandLine &line) const {
  const auto option = std::ranges::find(line.dependencyFlags, "-MF");
  if (option == line.dependencyFlags.end())
    return;
  std::ostringstream written;
  written << std::ifstream(option[1], std::ios::binary).rdbuf();
  std::string rules = written.str();
  const std::string from = escaped(migrated), to = escaped(master);
  for (std::size_t at = 0; (at = rules.find(from, at)) != std::string::npos; at += to.size())
    rules.replace(at, from.size(), to);
  if (!(std::ofstream(option[1], std::ios::binary | std::ios::app) << rules << std::flush))
    refuse("cannot write '" + option[1] + "'");
}

} // namespace hpcm::wrapper
