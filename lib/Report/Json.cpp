#include "hpcm/Report/Report.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace hpcm {
namespace {

using Json = nlohmann::ordered_json;

/// Rises only when a field changes its meaning or goes away.
constexpr int formatVersion = 1;

using hpcm::nameOf;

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
          {"diagnostics", bySeverity},
          {"findings", std::ranges::count(diagnostics.all(), true, &Diagnostic::isFinding)}};
}

} // namespace

std::string renderJson(const Report &report, const Diagnostics &diagnostics) {
  std::vector<FileReport> files = settleFiles(report.files, diagnostics);
  Json root = {{"format", formatVersion},  {"backEnds", report.backEnds},
               {"ready", Json::object()},  {"summary", summarize(files, report, diagnostics)},
               {"files", Json::array()},   {"leftOut", report.leftOut},
               {"kernels", Json::array()}, {"optimizations", Json::array()},
               {"checkpoint", nullptr},    {"diagnostics", Json::array()}};
  for (const char *backEnd : allBackEnds)
    root["ready"][backEnd] = countObstacles(backEnd, diagnostics) == 0;
  for (const FileReport &file : files)
    root["files"].push_back({{"path", file.path},
                             {"status", nameOf(file.status)},
                             {"calls", file.calls},
                             {"launches", file.launches},
                             {"renamedTokens", file.renamedTokens},
                             {"diff", file.diff}});
  for (const KernelReport &kernel : report.kernels)
    root["kernels"].push_back({{"name", kernel.name},
                               {"place", toJson(kernel.place)},
                               {"cpuForm", kernel.cpuForm},
                               {"reason", kernel.reason}});
  for (const OptimizationReport &each : report.optimizations)
    root["optimizations"].push_back({{"id", each.id},
                                     {"place", toJson(each.place)},
                                     {"applied", each.isApplied},
                                     {"message", each.message}});
  if (report.checkpoint) {
    root["checkpoint"] = {{"loop", toJson(report.checkpoint->loop)}, {"variables", Json::array()}};
    for (const SavedVariable &each : report.checkpoint->variables)
      root["checkpoint"]["variables"].push_back(
          {{"name", each.name}, {"place", toJson(each.place)}, {"treatment", each.treatment}});
  }
  for (const Diagnostic &diagnostic : diagnostics.all()) {
    Json notes = Json::array();
    for (const Note &note : diagnostic.notes)
      notes.push_back({{"place", toJson(note.place)}, {"message", note.message}});
    root["diagnostics"].push_back({{"id", diagnostic.id},
                                   {"severity", nameOf(diagnostic.severity)},
                                   {"place", toJson(diagnostic.place)},
                                   {"message", diagnostic.message},
                                   {"finding", diagnostic.isFinding},
                                   {"breaks", diagnostic.breaks},
                                   {"sourceLine", diagnostic.sourceLine},
                                   {"notes", notes}});
  }
  return root.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

} // namespace hpcm
