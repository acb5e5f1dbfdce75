#ifndef HPCM_PROJECT_SUBPROCESS_H
#define HPCM_PROJECT_SUBPROCESS_H

#include "hpcm/Project/Files.h"

#include <chrono>
#include <functional>

namespace hpcm {

struct Subprocess {
  /// The first is the path of the program.
  std::vector<std::string> arguments;
  /// Each is NAME=VALUE.
  std::vector<std::string> environment;
  fs::path folder;
  /// Takes the standard error. The standard input is empty.
  fs::path errorFile;
  /// Where the kernel has Landlock, nothing can be written outside this folder and /dev.
  fs::path writableFolder;
  std::chrono::seconds timeLimit;
  /// The standard output goes to `errorFile` too, and is not dropped.
  bool keepsOutput = false;
  /// Called every few milliseconds with the process's id. The process is ended if it returns false.
  std::function<bool(int)> whileWaiting = [](int) { return true; };
};

struct Ending {
  bool succeeded() const { return status == 0; }

  /// As a shell gives it: 128 + N for signal N.
  int status = 0;
  bool ranOutOfTime = false;
};

/// Runs it, and ends all that it started.
Ending runToEnd(const Subprocess &subprocess);

} // namespace hpcm

#endif
