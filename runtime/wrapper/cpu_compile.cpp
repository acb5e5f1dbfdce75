// A CUDA source for the cpu device: preprocess it, let hpc-migrate turn kernels into loops, and
// compile the result.
#include "wrapper/device_variables.h"
#include "wrapper/preprocessed.h"
#include "wrapper/sides.h"
#include "wrapper/steps.h"
#include "wrapper/user_tokens.h"

#include <algorithm>
#include <fstream>
#include <iostream>
#include <sstream>

namespace hpcm::wrapper {
namespace {

// What decides the meaning of the source, which hpc-migrate must know too.
Words sourceFlags(const Build &build) {
  // A compiler may move an access through a restricted pointer across a barrier, where other
  // threads of the block use the same memory. Loop forms do not need the keyword.
  Words flags = {"-D__HPCMCC__", "-D__restrict__=", "-D__restrict=", "-include", "hpcm/cuda.h"};
  flags += kernelStandardFlag(build.line.standard) +
           command_line::toArguments(build.line.preprocessorFlags) + build.toolchain.includeFlags();
  for (const std::string &flag : build.line.hostFlags)
    if (flag.starts_with("-fopenmp"))
      flags.push_back(flag);
  return flags;
}

// Ours come first, so that the user's can override them.
Words codeFlags(const Build &build, bool isClang) {
  const bool debugsKernels = std::ranges::count(build.line.deviceFlags, "--device-debug") != 0;
  // Without contraction, results do not depend on which copy of a loop the machine picks. Kernels
  // reinterpret memory freely, and a GPU has neither floating-point traps nor errno.
  Words flags = {debugsKernels ? "-g" : "-O3", "-ffp-contract=off", "-fno-strict-aliasing",
                 "-fno-trapping-math", "-fno-math-errno"};
  // GCC can take a guard out of a loop only while each of its tests is still a branch.
  if (!isClang)
    flags += {"-ftree-vectorize", "-fvect-cost-model=dynamic", "-funswitch-loops", "-fsplit-loops",
              "--param=logical-op-non-short-circuit=0",
              // A row of a tile is too short for a call of memmove, and a threaded jump takes more
              // masks than the selects that it came from.
              "-fno-tree-loop-distribute-patterns", "-fno-thread-jumps"};
  flags += build.line.hostFlags;
  // nvcc accepts these, and its host compiler never saw a kernel's body to warn about.
  flags += {"-Wno-attributes", "-Wno-unknown-pragmas", "-Wno-narrowing",
            "-Wno-register",   "-Wno-shadow",          "-Wno-unused-parameter"};
  if (isClang)
    flags += {"-Wno-pass-failed", "-Wno-gnu-line-marker", "-Wno-parentheses-equality",
              "-Wno-unused-command-line-argument"};
  return flags;
}

std::string setting(const char *name, const char *otherwise) {
  const char *value = std::getenv(name);
  return value && *value ? value : otherwise;
}

std::string textOf(const std::string &path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

void write(const std::string &path, const std::string &text) {
  if (!(std::ofstream(path, std::ios::binary) << text << std::flush))
    refuse("cannot write '" + path + "'");
}

// Gives device code its __CUDA_ARCH__ in the preprocessed file `whole`, if the program tests it.
// `preprocess` is the command that made the file, without its output.
std::string withDeviceSide(const Build &build, const Words &preprocess, const std::string &whole) {
  std::string host = textOf(whole);
  auto mentionsIt = [](const std::string &text) {
    return text.find("__CUDA_ARCH__") != std::string::npos;
  };
  if (std::ranges::none_of(preprocess, mentionsIt) &&
      std::ranges::none_of(userFiles(host), mentionsIt, textOf))
    return host;
  build.runner.run(preprocess + Words{"-w", "-D__CUDA_ARCH__=HPCM_CUDA_ARCH", "-o", whole});
  try {
    return mergeSides(host, textOf(whole));
  } catch (const SidesDisagree &problem) {
    std::cerr << problem.what() << '\n';
    throw Stop{1};
  }
}

void makeCompilable(const std::string &path, bool isClang) {
  std::string text = withoutAnnotations(withoutIncludeLines(textOf(path)));
  if (isClang)
    text = withClangLambdaAttributes(std::move(text));
  write(path, text);
}

void remarkOnFibers(const Build &build, const Unit &unit, const std::string &reason) {
  if (!build.runner.onlyShows())
    say("remark", reason + ", so the kernels of " + unit.input.path +
                      " run on fibers, which is slower [cpu-fibers]");
}

} // namespace

Words kernelStandardFlag(const std::string &standard) {
  const std::size_t plus = standard.find("++");
  if (plus == std::string::npos)
    return {};
  const std::string year = standard.substr(plus + 2);
  const bool tooOld = year == "98" || year == "03" || year == "0x" || year == "11";
  return {"-std=" + standard.substr(0, plus + 2) + (tooOld ? "14" : year)};
}

void compileForCpu(const Build &build, const Unit &unit) {
  // nvcc's -cuda gives a source for the host compiler, which here is the preprocessed one.
  if (std::ranges::count(build.line.deviceFlags, "--cuda") != 0 && unit.mode == Mode::DeviceCode) {
    const std::string name = std::filesystem::path(unit.input.path).filename() += ".cpp.ii";
    return compileForCpu(
        build, {unit.input, Mode::Preprocess, unit.output.empty() ? name : unit.output, {}});
  }
  if (unit.mode == Mode::DeviceCode)
    refuse("the cpu device has no PTX or other device code: set HPCM_DEVICE=cuda");
  const Words &compiler = build.toolchain.cxx;
  const bool isClang = outputOf(compiler + Words{"--version"}).find("clang") != std::string::npos;
  const Words host = compiler + codeFlags(build, isClang);
  const Words source = {"-x", "c++", unit.input.path};
  const Words asItIs = host + sourceFlags(build) + unit.dependencyFlags +
                       outputFlags(unit.mode, unit.output) + source;
  if (unit.mode != Mode::Compile && unit.mode != Mode::Assemble)
    return build.runner.run(asItIs);

  const std::string lowerer = build.toolchain.prefix / "bin/hpc-migrate";
  if (build.runner.onlyShows() && !findProgram(lowerer))
    return build.runner.run(asItIs);
  const Words flags = sourceFlags(build) + Words{"-DHPCM_ANNOTATE"};
  const std::string whole = build.runner.scratchFile(".ii");
  const Words preprocess = host + flags + Words{"-DHPCM_MARK_SIDES", "-E", "-dI"} + source;
  build.runner.run(preprocess + unit.dependencyFlags + Words{"-o", whole});
  if (!build.runner.onlyShows()) {
    const std::string text = withDeviceSide(build, preprocess, whole);
    write(whole, withoutSideMarks(
                     build.line.relocatableDeviceCode ? text : withStaticDeviceVariables(text)));
  }
  const auto compile = [&](const std::string &path) {
    return host + kernelStandardFlag(build.line.standard) + outputFlags(unit.mode, unit.output) +
           Words{path};
  };
  if (!findProgram(lowerer)) {
    remarkOnFibers(build, unit, "hpc-migrate is not installed");
    makeCompilable(whole, isClang);
    return build.runner.run(compile(whole));
  }

  const auto lower = [&](const std::string &forms) {
    std::string lowered = build.runner.scratchFile(".ii");
    Words command = {lowerer, "lower", whole, "--forms=" + forms, "-o", lowered};
    if (setting("HPCM_CPU_EXPLAIN", "0") != "0")
      command.emplace_back("--explain");
    const int status = build.runner.attempt(command + Words{"--"} + flags);
    if (status == 1)
      throw Stop{status};
    if (build.runner.onlyShows())
      return lowered;
    if (status != 0 || !std::filesystem::exists(lowered)) {
      remarkOnFibers(build, unit,
                     "hpc-migrate gave no loops (status " + std::to_string(status) + ")");
      std::filesystem::copy_file(whole, lowered, std::filesystem::copy_options::overwrite_existing);
    }
    makeCompilable(lowered, isClang);
    return lowered;
  };

  const std::string forms = setting("HPCM_CPU_FORMS", "blocks");
  if (forms != "blocks" && forms != "loops" && forms != "fibers")
    refuse("HPCM_CPU_FORMS is '" + forms + "'; it must be blocks, loops or fibers");
  if (forms != "blocks")
    return build.runner.run(compile(lower(forms)));
  // The block form moves text about. If the compiler objects, the program may be at fault or the
  // move may be, and only the other forms give errors that the user can read.
  const std::string messages = build.runner.scratchFile(".txt");
  if (build.runner.attempt(compile(lower(forms)), messages) == 0) {
    std::cerr << textOf(messages);
    return;
  }
  build.runner.run(compile(lower("loops")));
  say("remark", "the compiler rejected the block forms of " + unit.input.path +
                    ", so its kernels that wait run on fibers, which is slower [cpu-fibers]");
}

} // namespace hpcm::wrapper
