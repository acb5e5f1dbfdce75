#ifndef HPCM_VERIFY_VERIFY_H
#define HPCM_VERIFY_VERIFY_H

#include "hpcm/Verify/Comparison.h"

#include "llvm/Support/Error.h"

/// `hpc-migrate verify`, which docs/verify.md describes.
namespace hpcm::verify {

struct Options {
  /// The folder that holds our `bin`.
  std::string prefix;
  std::string source;
  /// Empty to record the original and no more.
  std::string migrated;
  unsigned ranks = 0;
  /// The program, relative to the tree, and its arguments.
  std::vector<std::string> command;
  std::vector<std::string> buildOptions;
  /// A shell command that builds either tree, in place of its own build files.
  std::string buildCommand;
  /// The system's launcher, with any options.
  std::string launcher;
  std::string workingFolder, inputFile;
  unsigned secondsAllowed = 0;
  int status = 0;
  Tolerance tolerance;
  Element element = Element::Byte;
  std::vector<std::string> ignoredLines, ignoredFiles;
  /// Where to keep the runs, and the recorded runs to use in place of the original.
  std::string recordFolder;
  std::vector<std::string> recordings;
};

/// These are the exit statuses.
enum class Verdict { Same = 0, Different = 1, Unknown = 2 };

/// Prints the result. An error means that nothing was compared.
llvm::Expected<Verdict> verify(const Options &options);

} // namespace hpcm::verify

#endif
