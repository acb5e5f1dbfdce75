#ifndef HPCM_LIB_PROJECT_SUBPROCESS_H
#define HPCM_LIB_PROJECT_SUBPROCESS_H

#include "Files.h"

#include <chrono>

namespace hpcm {

struct Subprocess {
  /// The first is the path of the program.
  std::vector<std::string> arguments;
  /// Each is NAME=VALUE.
  std::vector<std::string> environment;
  fs::path folder;
  /// Takes the standard error. The standard input is empty, and the standard output is dropped.
  fs::path errorFile;
  /// Where the kernel has Landlock, nothing can be written outside this folder and /dev.
  fs::path writableFolder;
  std::chrono::seconds timeLimit;
};

enum class Ending { Succeeded, Failed, RanOutOfTime };

/// Runs it, and ends all that it started.
Ending runToEnd(const Subprocess &subprocess);

} // namespace hpcm

#endif
