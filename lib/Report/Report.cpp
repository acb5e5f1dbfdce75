#include "hpcm/Report/Report.h"

#include "llvm/ADT/STLExtras.h"

#include <set>

namespace hpcm {

const char *nameOf(FileStatus status) {
  switch (status) {
  case FileStatus::Unchanged:
    return "unchanged";
  case FileStatus::Migrated:
    return "migrated";
  case FileStatus::Renamed:
    return "renamed";
  case FileStatus::Incomplete:
    break;
  }
  return "incomplete";
}

std::vector<FileReport> settleFiles(std::vector<FileReport> files, const Diagnostics &diagnostics) {
  std::set<std::string_view> blocked;
  for (const Diagnostic &diagnostic : diagnostics.all())
    if (diagnostic.severity == Severity::Blocker)
      blocked.insert(diagnostic.place.file);
  for (FileReport &file : files)
    if (blocked.contains(file.path))
      file.status = FileStatus::Incomplete;
  std::ranges::sort(files, {}, &FileReport::path);
  return files;
}

size_t countObstacles(llvm::StringRef backEnd, const Diagnostics &diagnostics) {
  return llvm::count_if(diagnostics.all(), [&](const Diagnostic &each) {
    return each.breaks.empty() ? each.severity == Severity::Blocker
                               : llvm::is_contained(each.breaks, backEnd);
  });
}

} // namespace hpcm
