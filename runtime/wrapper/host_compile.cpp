// Sources with no CUDA syntax.
#include "wrapper/steps.h"

#include <algorithm>

namespace hpcm::wrapper {
namespace {

Words sourceArguments(const Input &input) {
  if (input.forcedLanguage.empty())
    return {input.path};
  return {"-x", input.forcedLanguage, input.path, "-x", "none"};
}

// Clang warns of a language that no input follows.
Words withoutLastLanguage(Words words) {
  if (words.size() >= 2 && words.back() == "none" && words[words.size() - 2] == "-x")
    words.resize(words.size() - 2);
  return words;
}

Words commonFlags(const Build &build) {
  // Old C defines a global in several files, which compilers took until 2020.
  Words flags;
  if (std::ranges::count(build.line.inputs, Language::C, &Input::language) != 0 &&
      !build.toolchain.hasForeignCompiler())
    flags = {"-fcommon"};
  return flags + build.line.hostFlags + command_line::toArguments(build.line.preprocessorFlags);
}

} // namespace

Words outputFlags(Mode mode, const std::string &output) {
  Words flags;
  if (mode == Mode::Compile)
    flags = {"-c"};
  else if (mode == Mode::Assemble)
    flags = {"-S"};
  else if (mode == Mode::CheckSyntax)
    flags = {"-fsyntax-only"};
  else if (mode == Mode::Preprocess)
    flags = {"-E"};
  return output.empty() ? flags : flags + Words{"-o", output};
}

void compileForHost(const Build &build, const Unit &unit) {
  // nvcc compiles a .c file as C, and its -std is only for C++.
  const bool isC = unit.input.language == Language::C;
  const std::string &standard = build.line.standard;
  Words command = isC ? build.toolchain.c : build.toolchain.cxx;
  if (!standard.empty() && isC == (standard.find("++") == std::string::npos))
    command.push_back("-std=" + standard);
  build.runner.run(command + commonFlags(build) + build.toolchain.includeFlags() +
                   unit.dependencyFlags + outputFlags(unit.mode, unit.output) +
                   withoutLastLanguage(sourceArguments(unit.input)));
}

void runHostCompiler(const Build &build) {
  const CommandLine &line = build.line;
  Words command = build.compiler();
  if (!line.standard.empty())
    command.push_back("-std=" + line.standard);
  command += commonFlags(build) + line.dependencyFlags + outputFlags(line.mode, line.output);

  std::vector<Words> sources;
  std::ranges::transform(line.inputs, std::back_inserter(sources), sourceArguments);
  // With no input, as in -v or -print-search-dirs, a library would make the compiler link.
  const bool hasInputs = !line.linkItems.empty() || build.runner.onlyShows();
  const bool onlyHeaders =
      !line.inputs.empty() && std::ranges::all_of(line.inputs, [](const Input &input) {
        return input.forcedLanguage.ends_with("header") ||
               std::filesystem::path(input.path).extension().string().starts_with(".h");
      });
  if (!line.inputs.empty() || line.linkItems.empty())
    command += build.toolchain.includeFlags();
  if (line.mode == Mode::Link && hasInputs && !onlyHeaders) {
    const Words inputs = linkInputs(build, sources);
    if (const std::optional<Words> linker = hipLinker(build, inputs)) {
      // hipcc would take a source for device code.
      if (!line.inputs.empty())
        return compileAndLink(build);
      command = *linker + line.hostFlags + outputFlags(line.mode, line.output);
    }
    command += inputs + missingDeviceLink(build, inputs) + runtimeLibraries(build);
  } else {
    for (const Words &source : sources)
      command += source;
  }
  build.runner.run(withoutLastLanguage(command));
}

} // namespace hpcm::wrapper
