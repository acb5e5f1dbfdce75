// On a host that shares no folder, each run starts in a fresh private one, and the set-up writes
// its files anew. Nothing is undone there: a rank's part carries the files of its loop.
#pragma once

#include "checkpoint/files/descriptors.h"
#include "checkpoint/files/journal.h"

namespace hpcm::checkpoint::files {

bool isCarried();

/// Ends the process if no restart could take back this use of a file, since it is not in the
/// private folder.
void requireInPrivateFolder(const std::string &path, Use use);

/// Any member may throw a Refusal. All need `OwnCalls`.
class CarriedFiles {
public:
  /// Those that this rank's loop has changed, as they are now.
  static CarriedFiles now();
  static CarriedFiles read(Reader &section);
  void write(Writer &section) const;
  /// These follow the list, at some distance.
  void writeContents(Writer &section) const;
  void restoreContents(Reader &section) const;

  bool isEmpty() const { return notes.empty(); }
  /// Makes them this rank's in this run too.
  void claim() const;

private:
  /// By their names within the private folder.
  std::map<std::string, Note> notes;
};

/// Gives the open files within one folder the same names within another.
void relocate(OpenState &state, const std::string &from, const std::string &to);

} // namespace hpcm::checkpoint::files
