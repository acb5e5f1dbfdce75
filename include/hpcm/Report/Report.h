#ifndef HPCM_REPORT_REPORT_H
#define HPCM_REPORT_REPORT_H

#include "hpcm/Report/Diagnostic.h"

#include <map>

namespace hpcm {

enum class FileStatus {
  /// Nothing in it needed a change.
  Unchanged,
  Migrated,
  /// Changed token by token: the build does not use it, so no parse has checked it.
  Renamed,
  /// It has a blocker: some of its active code is not migrated, or it did not parse.
  Incomplete,
};

/// What became of one source or build file.
struct FileReport {
  std::string path;
  FileStatus status = FileStatus::Unchanged;
  /// Call sites printed from ops, counted by legacy name.
  std::map<std::string, unsigned> calls;
  /// Launch sites printed from ops.
  unsigned launches = 0;
  /// Names, includes and launches that have no op and were changed token by token.
  unsigned renamedTokens = 0;
  /// The hunks of a unified diff.
  std::string diff = {};
};

struct KernelReport {
  std::string name;
  Place place;
  /// "blocks", "simd", "loop" or "fibers".
  std::string cpuForm;
  /// Why it has no faster form; empty for "simd".
  std::string reason;
};

struct OptimizationReport {
  Place place;
  std::string id;
  bool isApplied = false;
  /// What was done, or what stands in the way.
  std::string message;
};

struct SavedVariable {
  auto operator<=>(const SavedVariable &) const = default;

  Place place;
  std::string name;
  /// "saved", "saved if reached", "checked" or "ignored".
  std::string treatment;
};

struct CheckpointReport {
  Place loop;
  std::vector<SavedVariable> variables;
};

struct Report {
  /// The back ends named by `--for`.
  std::vector<std::string> backEnds;
  std::vector<FileReport> files;
  std::vector<KernelReport> kernels;
  /// The products of an old build that were not copied.
  std::vector<std::string> leftOut = {};
  std::vector<OptimizationReport> optimizations = {};
  std::optional<CheckpointReport> checkpoint = {};
};

inline constexpr std::array allBackEnds = {"cpu", "cuda", "hip", "ucx", "mpi"};

const char *nameOf(FileStatus status);
/// Sorted by path. A file with a blocker is incomplete, whatever else was done to it.
std::vector<FileReport> settleFiles(std::vector<FileReport> files, const Diagnostics &diagnostics);
/// How many diagnostics keep the tree from running on `backEnd`.
size_t countObstacles(llvm::StringRef backEnd, const Diagnostics &diagnostics);

/// The text of `hpcm-report.json`. It holds no time and no absolute path of the tree, so the same
/// input gives the same bytes.
std::string renderJson(const Report &report, const Diagnostics &diagnostics);
/// The same facts, as `hpcm-report.html`.
std::string renderHtml(const Report &report, const Diagnostics &diagnostics);
/// The findings are the results. Relative files are joined to `root`.
std::string renderSarif(const Diagnostics &diagnostics, llvm::StringRef root,
                        llvm::StringRef version, bool isComplete);

} // namespace hpcm

#endif
