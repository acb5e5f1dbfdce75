// Decides which steps a command line needs.
#include "wrapper/driver.h"

#include "wrapper/checkpoint_sums.h"
#include "wrapper/steps.h"
#include "wrapper/unmigrated.h"

#include <algorithm>
#include <iostream>

namespace hpcm::wrapper {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view usage = R"(Usage: hpcm-cc|hpcm-c++ [OPTIONS] FILES

Compiles and links a migrated program. Takes the options of mpicc, mpicxx and nvcc.

  -show            print the commands, and run none
  -showme:compile  print the flags that find the runtime's headers
  -showme:link     print the flags that link the runtime
  --version        print the version, the back ends and the host compiler

  HPCM_DEVICE        cpu, cuda or hip; unset: the GPU that is present, else cpu
  HPCM_HIP_ARCH      AMD targets; unset: the GPUs that are present, else gfx90a
  HPCM_COMM          ucx, or mpi for the MPI of mpicc or HPCM_MPICC
  HPCM_CC, HPCM_CXX  the host compilers; unset: cc and c++
)";

// Removes an option that has one dash or two, and says whether it was there.
bool take(Words &arguments, std::initializer_list<std::string> spellings) {
  return std::erase_if(arguments, [&](const std::string &argument) {
           return std::ranges::any_of(spellings, [&](const std::string &spelling) {
             return argument == spelling || argument == '-' + spelling;
           });
         }) != 0;
}

bool contains(const Words &words, const std::string &word) {
  return std::ranges::count(words, word) != 0;
}

std::string namedAfter(const CommandLine &line, const Input &input, const char *ending) {
  return fs::path(line.outputFolder) / fs::path(input.path).filename().replace_extension(ending);
}

// What gcc would derive from `target`, had it been the output.
Words dependencyFlags(const CommandLine &line, const std::string &target) {
  Words flags = line.dependencyFlags;
  const bool besideObject = contains(flags, "-MD") || contains(flags, "-MMD");
  if (besideObject && !contains(flags, "-MF"))
    flags += {"-MF", fs::path(target).replace_extension(".d")};
  if (!flags.empty() && !contains(flags, "-MT") && !contains(flags, "-MQ"))
    flags += {"-MQ", target};
  return flags;
}

void compile(const Build &build, const Unit &unit) {
  if (unit.input.language != Language::Cuda)
    compileForHost(build, unit);
  else if (build.toolchain.device == Device::cuda)
    compileForCuda(build, unit);
  else if (build.toolchain.device == Device::hip)
    compileForHip(build, unit);
  else
    compileForCpu(build, unit);
}

// For the modes that stop before the link.
void compileEach(const Build &build) {
  const CommandLine &line = build.line;
  if (line.inputs.empty())
    refuse("no source file to compile");
  if (line.inputs.size() > 1 && !line.output.empty())
    refuse("-o names one file, but there are several sources");
  for (const Input &input : line.inputs) {
    std::string output = line.output;
    if (output.empty() && (line.mode == Mode::Compile || line.mode == Mode::Assemble))
      output = namedAfter(line, input, line.mode == Mode::Compile ? ".o" : ".s");
    const bool isTarget = !output.empty() && line.mode != Mode::ListDependencies;
    compile(build, {input, line.mode, output,
                    dependencyFlags(line, isTarget ? output : namedAfter(line, input, ".o"))});
  }
}

void archive(const Build &build, const Words &inputs, const std::string &output) {
  Words command = {"ar", "rcs", output};
  std::ranges::copy_if(inputs, std::back_inserter(command),
                       [](const std::string &input) { return !input.starts_with('-'); });
  if (!build.runner.onlyShows() && fs::is_regular_file(output))
    fs::remove(output);
  build.runner.run(command);
}

// The host compiler sees only scratch files, so it cannot notice this itself.
void refuseToOverwriteSources(const CommandLine &line) {
  std::error_code ignored;
  for (const Input &input : line.inputs)
    if (fs::is_regular_file(input.path, ignored) &&
        fs::equivalent(input.path, line.output, ignored))
      refuse("the output '" + line.output + "' is also a source");
}

void runSteps(const Build &build) {
  const CommandLine &line = build.line;
  if (contains(line.deviceFlags, "--run"))
    refuse("--run is not available: build the program, then start it with hpcm-run");
  refuseToOverwriteSources(line);
  refuseChangedCheckpointSources(line);
  if (line.mode == Mode::Help) {
    std::cout << usage;
  } else if (line.mode == Mode::Version) {
    std::cout << (build.language == Language::C ? "hpcm-cc " : "hpcm-c++ ") << version()
              << " (device " << build.toolchain.deviceName() << ", comm "
              << build.toolchain.commName() << ")\n";
    build.runner.run(build.compiler() + Words{"--version"});
  } else if (line.syntax == command_line::Syntax::Gcc &&
             std::ranges::count(line.inputs, Language::Cuda, &Input::language) == 0) {
    runHostCompiler(build);
  } else if (line.mode <= Mode::DeviceLink) {
    compileAndLink(build);
  } else {
    compileEach(build);
  }
}

} // namespace

void compileAndLink(const Build &build) {
  const CommandLine &line = build.line;
  if (line.linkItems.empty())
    refuse("no input files");
  std::string output = line.output;
  if (output.empty()) {
    const char *name = line.mode == Mode::Archive ? "a.a" : "a_dlink.o";
    output = fs::path(line.outputFolder) / (line.mode == Mode::Link ? "a.out" : name);
  }
  std::vector<Words> objects;
  for (const Input &input : line.inputs) {
    objects.push_back({build.runner.scratchFile(".o")});
    compile(build, {input, Mode::Compile, objects.back()[0], dependencyFlags(line, output)});
  }
  const Words inputs = linkInputs(build, objects);
  if (line.mode == Mode::Archive)
    archive(build, inputs, output);
  else if (line.mode == Mode::Link)
    build.runner.run(hipLinker(build, inputs).value_or(build.toolchain.cxx) + line.hostFlags +
                     Words{"-o", output} + inputs + missingDeviceLink(build, inputs) +
                     runtimeLibraries(build));
  else if (build.toolchain.device == Device::cuda)
    linkDeviceCode(build, inputs, output);
  else // The last link joins the other devices' code, so this object is empty.
    build.runner.run(build.toolchain.cxx + Words{"-c", "-o", output, "-x", "c++", "/dev/null"});
}

int runWrapper(Language language, Words arguments) try {
  const bool showsCompile = take(arguments, {"-showme:compile"});
  const bool showsLink = take(arguments, {"-showme:link"});
  Runner runner(take(arguments, {"-show", "-showme", "-compile_info", "-compile-info", "-link_info",
                                 "-link-info", "-dryrun"}));
  CommandLine line = command_line::parse(arguments);
  Toolchain toolchain = findToolchain(line.hostCompiler);
  if (toolchain.hasForeignCompiler())
    line = command_line::parse(arguments, command_line::Syntax::Detect, {},
                               command_line::Foreign::Keep);
  if (!line.droppedFlags.empty())
    say("warning",
        "ignoring another compiler's " + quoted(line.droppedFlags) + " [foreign-option]");
  answerProbes(line, toolchain);
  const std::optional<PreBuild> preBuild = PreBuild::fromEnvironment();
  if (preBuild)
    preBuild->redirect(line, toolchain);
  const Build build = {std::move(line), language, std::move(toolchain), runner};
  if (showsCompile || showsLink)
    std::cout << quoted(showsLink ? runtimeLibraries(build) : build.toolchain.includeFlags())
              << '\n';
  else
    runSteps(build);
  if (preBuild && !runner.onlyShows())
    preBuild->addMasterDependencies(build.line);
  return 0;
} catch (const Stop &stop) {
  return stop.status;
} catch (const std::exception &error) {
  say("error", error.what());
  return 1;
}

} // namespace hpcm::wrapper
