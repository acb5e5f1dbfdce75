#ifndef HPCM_LIB_VERIFY_RECORDING_H
#define HPCM_LIB_VERIFY_RECORDING_H

#include "hpcm/Project/Files.h"
#include "hpcm/Verify/Verify.h"

namespace hpcm::verify {

inline constexpr std::array<const char *, 2> streamNames = {"stdout", "stderr"};

/// What one run left, in the layout that docs/verify.md gives. One made by hand may have only some.
struct Recording {
  static Recording read(const fs::path &path, const Options &options);

  int status = 0;
  /// For each of `streamNames`: a file for each rank, or one for all of them, or none.
  std::array<std::vector<fs::path>, 2> streams;
  /// By path relative to the tree.
  std::optional<std::map<std::string, fs::path>> files;
};

/// The contents of a recording's file `command`.
std::string describeRun(const Options &options);

/// The runs of the original that `options.recordings` name.
std::vector<Recording> readRecordings(const Options &options);

Tally compareRuns(llvm::ArrayRef<Recording> originals, const Recording &migrated,
                  const Options &options);

/// Fails unless the patterns of what to ignore are valid.
void checkPatterns(const Options &options);

} // namespace hpcm::verify

#endif
