// The commands through which an engine speaks to its cluster: srun, sbatch, kubectl.
#pragma once

#include "launcher/descriptor.h"

#include <chrono>
#include <optional>
#include <string>
#include <vector>

namespace hpcm::launcher::batch {

using Words = std::vector<std::string>;

void append(Words &words, const Words &more);

/// Replaces this process. Returns only on failure, with errno set.
void execute(Words command);

/// A process that the terminal's signals do not reach, and that gets SIGTERM if this one dies.
class Child {
public:
  struct Setting {
    /// -1 for an empty input.
    int input = -1;
    int output = STDOUT_FILENO;
    int errors = STDERR_FILENO;
    std::vector<std::pair<std::string, std::string>> environment = {};
  };

  /// Throws LaunchError if the command cannot be run.
  Child(const Words &command, const Setting &setting);
  Child(const Child &) = delete;
  /// Sends SIGTERM, and SIGKILL if that does not end it.
  ~Child();

  /// The exit status as a shell gives it, if the process ends within that time.
  std::optional<int> wait(std::chrono::milliseconds patience = {});
  void signal(int number) const;

private:
  pid_t id = 0;
  std::optional<int> status;
};

/// The reading end, which does not block, then the writing end.
std::pair<Descriptor, Descriptor> openPipe();

struct Answer {
  bool succeeded = false;
  std::string output;
  /// Without the last newline.
  std::string errors;
};

/// Runs a command that should be over within moments. One that hangs has not succeeded.
Answer ask(const Words &command, const std::string &input = "");

} // namespace hpcm::launcher::batch
