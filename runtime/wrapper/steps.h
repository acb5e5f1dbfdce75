// The steps of a build, each in a file of its own.
#pragma once

#include "command_line/command_line.h"
#include "wrapper/toolchain.h"

namespace hpcm::wrapper {

using command_line::CommandLine;
using command_line::Input;
using command_line::Language;
using command_line::Mode;

struct Build {
  CommandLine line;
  /// C for hpcm-cc, Cxx for hpcm-c++.
  Language language;
  Toolchain toolchain;
  Runner &runner;

  /// The compiler that a plain mpicc or mpicxx would have run.
  [[nodiscard]] const Words &compiler() const {
    return language == Language::C ? toolchain.c : toolchain.cxx;
  }
};

/// One source, and what to make of it.
struct Unit {
  Input input;
  Mode mode;
  /// Empty for standard output, or for none.
  std::string output;
  /// Complete: they name the file and the target, since `output` may be a scratch file.
  Words dependencyFlags;
};

/// -c, -S, -E and so on, and -o.
Words outputFlags(Mode mode, const std::string &output);

void compileForHost(const Build &build, const Unit &unit);
void compileForCpu(const Build &build, const Unit &unit);
void compileForCuda(const Build &build, const Unit &unit);
void compileForHip(const Build &build, const Unit &unit);

/// The line's -std, raised to the C++14 that the kernel headers of cpu and hip need.
Words kernelStandardFlag(const std::string &standard);

/// Compiles each source by itself, and then links or archives.
void compileAndLink(const Build &build);

/// Runs the whole line as one command of the host compiler, which suits any line with no CUDA.
void runHostCompiler(const Build &build);

/// The link items, with `objects[i]` for input i, less the MPI and CUDA libraries that we replace.
Words linkInputs(const Build &build, const std::vector<Words> &objects);

/// Our libraries, with the path that finds them at run time.
Words runtimeLibraries(const Build &build);

/// Whether an object or archive among the inputs of a link holds these bytes.
bool anyInputHolds(const Words &inputs, std::string_view bytes);

/// The command that must link `inputs`, if hipcc gave them relocatable code or OpenMP.
std::optional<Words> hipLinker(const Build &build, const Words &inputs);

/// Links relocatable device code into one object, for the cuda device.
void linkDeviceCode(const Build &build, const Words &inputs, const std::string &output);

/// The object that `inputs` need beside them, if they hold device code that is not yet linked.
Words missingDeviceLink(const Build &build, const Words &inputs);

} // namespace hpcm::wrapper
