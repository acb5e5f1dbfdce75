#ifndef HPCM_REPORT_DIAGNOSTIC_H
#define HPCM_REPORT_DIAGNOSTIC_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/raw_ostream.h"

#include <string>
#include <vector>

namespace hpcm {

/// A place in the user's tree. Lines and columns count from 1; 0 means the whole file or line.
struct Place {
  /// Relative to the root of the tree, or absolute for a file outside it.
  std::string file;
  unsigned line = 0;
  unsigned column = 0;

  auto operator<=>(const Place &) const = default;
};

enum class Severity {
  Remark,
  /// Worth a look; the exit status stays 0.
  Warning,
  /// Active code was left unmigrated or is unusable. Prints as a warning, and the exit status is 1.
  Blocker,
};

/// Another place that a diagnostic is about.
struct Note {
  Place place;
  std::string message;

  auto operator<=>(const Note &) const = default;
};

struct Diagnostic {
  Place place;
  Severity severity = Severity::Warning;
  /// Has an entry in docs/diagnostics.md.
  std::string id;
  /// The cause, then what to do about it.
  std::string message;
  std::vector<Note> notes = {};
  /// It is a bug of the original program, which docs/checks.md describes.
  bool isFinding = false;
  /// The back ends that it makes unusable, if it is not a blocker for them all.
  std::vector<std::string> breaks = {};
  /// The text of the line at `place`, for reports.
  std::string sourceLine = {};
};

/// Collects the diagnostics of one run. A header is seen from many units, so repeats are merged,
/// and the highest severity stays.
class Diagnostics {
public:
  void add(Diagnostic diagnostic);

  /// Ordered by place.
  llvm::ArrayRef<Diagnostic> all() const { return diagnostics; }
  /// A change must leave its place, id and message as they are.
  llvm::MutableArrayRef<Diagnostic> all() { return diagnostics; }
  bool hasBlocker() const;
  bool hasBlockerIn(llvm::StringRef file) const;

  /// Prints `FILE:LINE:COL: warning: text [id]`, and its notes, with relative files joined to
  /// `root`.
  void print(llvm::raw_ostream &stream, llvm::StringRef root) const;

private:
  std::vector<Diagnostic> diagnostics;
};

} // namespace hpcm

#endif
