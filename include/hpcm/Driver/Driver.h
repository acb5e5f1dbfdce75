#ifndef HPCM_DRIVER_DRIVER_H
#define HPCM_DRIVER_DRIVER_H

#include "llvm/Support/Error.h"

#include <optional>
#include <string>
#include <vector>

/// The commands of `hpc-migrate`: each runs the stages in order and prints its diagnostics. An
/// error means that nothing was written.
namespace hpcm {

enum class Outcome { Done = 0, NeedsAttention = 1, Incomplete = 2 };

struct MigrateOptions {
  /// The folder that holds our `bin`, `include` and `share`.
  std::string prefix;
  std::string source;
  enum class Result { Tree, Module, Patch } result = Result::Tree;
  /// Only for a tree.
  std::string output;
  std::string databaseFolder;
  /// A printed module to rewrite from, in place of a parse.
  std::string moduleFile;
  std::vector<std::string> flags;
  std::vector<std::string> buildOptions;
  std::vector<std::string> backEnds;
  /// How many files are parsed at once.
  unsigned jobs = 1;
  /// The source stays the master copy.
  bool isPreBuild = false;
  bool optimizes = false;
  /// FILE:LINE of the loop that is to have checkpoints, or empty to have it found.
  std::optional<std::string> checkpoint = {};
  /// Where the findings go as SARIF, if anywhere.
  std::string sarifFile = {};
};

llvm::Expected<Outcome> migrate(const MigrateOptions &options);
/// Looks for bugs, and writes no tree. It takes the options that say what to read.
llvm::Expected<Outcome> check(const MigrateOptions &options);

struct LowerOptions {
  std::string prefix;
  /// A migrated CUDA file, preprocessed for the `cpu` device.
  std::string input;
  std::string output;
  std::vector<std::string> flags;
  /// The best form to give a kernel: `blocks`, `loops` or `fibers`.
  std::string forms;
  bool explains = false;
};

/// Derives the loop forms of a unit's kernels, for the compiler wrapper.
llvm::Expected<Outcome> lowerForCpu(const LowerOptions &options);

} // namespace hpcm

#endif
