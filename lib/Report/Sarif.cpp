// SARIF 2.1.0, as code-scanning pages read it.
#include "hpcm/Report/Report.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

#include <nlohmann/json.hpp>
#include <set>

namespace hpcm {
namespace {

using Json = nlohmann::ordered_json;

std::string uriOf(const std::string &file, llvm::StringRef root) {
  llvm::SmallString<128> path(llvm::sys::path::is_absolute(file) ? "" : root);
  llvm::sys::path::append(path, file);
  llvm::sys::path::remove_dots(path);
  std::string uri = llvm::sys::path::is_absolute(path) ? "file://" : "";
  for (char each : path)
    uri += llvm::isAlnum(each) || llvm::StringRef("/-._~").contains(each)
               ? std::string(1, each)
               : "%" + llvm::toHex(llvm::StringRef(&each, 1));
  return uri.empty() ? "." : uri;
}

/// Our columns count bytes.
Json locationOf(const Place &place, llvm::StringRef root, llvm::StringRef line = "") {
  Json location = {{"artifactLocation", {{"uri", uriOf(place.file, root)}}}};
  if (place.line)
    location["region"] = {{"startLine", place.line}};
  if (place.line && place.column && !line.empty())
    location["region"]["startColumn"] =
        1 + llvm::count_if(line.take_front(place.column - 1),
                           [](char each) { return (each & 0xc0) != 0x80; });
  return {{"physicalLocation", location}};
}

} // namespace

std::string renderSarif(const Diagnostics &diagnostics, llvm::StringRef root,
                        llvm::StringRef version, bool isComplete) {
  Json rules = Json::array(), results = Json::array(), notifications = Json::array();
  std::set<std::string> ids;
  for (const Diagnostic &diagnostic : diagnostics.all()) {
    Json result = {{"level", diagnostic.severity == Severity::Remark ? "note" : "warning"},
                   {"message", {{"text", diagnostic.message}}},
                   {"locations", {locationOf(diagnostic.place, root, diagnostic.sourceLine)}}};
    if (!diagnostic.isFinding) {
      result["descriptor"] = {{"id", diagnostic.id}};
      notifications.push_back(result);
      continue;
    }
    if (ids.insert(diagnostic.id).second)
      rules.push_back({{"id", diagnostic.id}});
    result["ruleId"] = diagnostic.id;
    for (auto [index, note] : llvm::enumerate(diagnostic.notes)) {
      Json related = locationOf(note.place, root);
      related["id"] = index + 1;
      related["message"] = {{"text", note.message}};
      result["relatedLocations"].push_back(related);
    }
    results.push_back(result);
  }
  const Json run = {
      {"tool",
       {{"driver", {{"name", "hpc-migrate"}, {"version", version.str()}, {"rules", rules}}}}},
      {"invocations",
       {{{"executionSuccessful", isComplete}, {"toolExecutionNotifications", notifications}}}},
      {"columnKind", "unicodeCodePoints"},
      {"results", results}};
  const Json log = {{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                    {"version", "2.1.0"},
                    {"runs", {run}}};
  return log.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

} // namespace hpcm
