#include "hpcm/Report/Report.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

namespace hpcm {
namespace {

using Json = nlohmann::ordered_json;

/// Rises only when a field changes its meaning or goes away.
constexpr int formatVersion = 1;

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

const char *nameOf(Severity severity) {
  switch (severity) {
  case Severity::Remark:
    return "remark";
  case Severity::Warning:
    return "warning";
  case Severity::Blocker:
    break;
  }
  return "blocker";
}

Json toJson(const Place &place) {
  return {{"file", place.file}, {"line", place.line}, {"column", place.column}};
}

/// Sorted by path. A file with a blocker is incomplete, whatever else was done to it.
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

Json summarize(const std::vector<FileReport> &files, const Report &report,
               const Diagnostics &diagnostics) {
  Json byStatus, bySeverity;
  for (FileStatus status :
       {FileStatus::Migrated, FileStatus::Renamed, FileStatus::Unchanged, FileStatus::Incomplete})
    byStatus[nameOf(status)] = std::ranges::count(files, status, &FileReport::status);
  for (Severity severity : {Severity::Blocker, Severity::Warning, Severity::Remark})
    bySeverity[nameOf(severity)] =
        std::ranges::count(diagnostics.all(), severity, &Diagnostic::severity);
  unsigned calls = 0, launches = 0;
  for (const FileReport &file : files) {
    launches += file.launches;
    for (const auto &[name, count] : file.calls)
      calls += count;
  }
  return {{"complete", !diagnostics.hasBlocker() && byStatus["incomplete"] == 0},
          {"files", byStatus},
          {"calls", calls},
          {"launches", launches},
          {"kernels", report.kernels.size()},
          {"diagnostics", bySeverity}};
}

} // namespace

std::string renderJson(const Report &report, const Diagnostics &diagnostics) {
  std::vector<FileReport> files = settleFiles(report.files, diagnostics);
  Json root = {{"format", formatVersion},
               {"backEnds", report.backEnds},
               {"summary", summarize(files, report, diagnostics)},
               {"files", Json::array()},
               {"leftOut", report.leftOut},
               {"kernels", Json::array()},
               {"diagnostics", Json::array()}};
  for (const FileReport &file : files)
    root["files"].push_back({{"path", file.path},
                             {"status", nameOf(file.status)},
                             {"calls", file.calls},
                             {"launches", file.launches},
                             {"renamedTokens", file.renamedTokens}});
  for (const KernelReport &kernel : report.kernels)
    root["kernels"].push_back({{"name", kernel.name},
                               {"place", toJson(kernel.place)},
                               {"cpuForm", kernel.cpuForm},
                               {"reason", kernel.reason}});
  for (const Diagnostic &diagnostic : diagnostics.all())
    root["diagnostics"].push_back({{"id", diagnostic.id},
                                   {"severity", nameOf(diagnostic.severity)},
                                   {"place", toJson(diagnostic.place)},
                                   {"message", diagnostic.message}});
  return root.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

} // namespace hpcm
