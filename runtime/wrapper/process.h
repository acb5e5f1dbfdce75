// Runs the compilers, or only prints their commands.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace hpcm::wrapper {

using Words = std::vector<std::string>;

inline Words &operator+=(Words &words, const Words &more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

inline Words operator+(Words words, const Words &more) { return std::move(words += more); }

/// Ends the wrapper with this status. The reason has already been printed.
struct Stop {
  int status;
};

/// Prints "hpcm-c++: KIND: TEXT" on standard error.
void say(std::string_view kind, std::string_view text);

/// Prints an error and throws `Stop`.
[[noreturn]] void refuse(std::string_view text);

/// The words as a shell would need them.
std::string quoted(const Words &words);

/// The program that a shell would run for this name.
std::optional<std::filesystem::path> findProgram(const std::string &name);

/// What the command prints on standard output; nothing if it cannot run.
std::string outputOf(const Words &command);

class Runner {
public:
  explicit Runner(bool onlyShow);
  Runner(const Runner &) = delete;
  ~Runner();

  [[nodiscard]] bool onlyShows() const { return onlyShow; }

  /// Returns the exit status, as a shell gives it. Throws `Stop` if the wrapper was interrupted.
  /// With `errors`, the command's standard error goes to that file.
  [[nodiscard]] int attempt(const Words &command, const std::string &errors = "") const;

  /// Throws `Stop` unless the command succeeds.
  void run(const Words &command) const;

  /// A new path with this ending, in a folder that goes when the runner does.
  std::string scratchFile(std::string_view ending);

private:
  bool onlyShow;
  std::filesystem::path scratch;
  int scratchFiles = 0;
};

} // namespace hpcm::wrapper
