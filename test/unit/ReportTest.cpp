#include "hpcm/Report/Report.h"

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

namespace hpcm {
namespace {

using Json = nlohmann::json;

TEST(Report, PrintsDiagnosticsInOrderAndOnce) {
  Diagnostics diagnostics;
  diagnostics.add({{"b.c", 10, 2}, Severity::Warning, "x", "late"});
  diagnostics.add({{"b.c", 9, 0}, Severity::Remark, "y", "early"});
  diagnostics.add({{"/far/a.h"}, Severity::Warning, "z", "whole"});
  EXPECT_FALSE(diagnostics.hasBlocker());
  diagnostics.add({{"b.c", 10, 2}, Severity::Blocker, "x", "late"});
  diagnostics.add({{"b.c", 10, 2}, Severity::Warning, "x", "late"});
  EXPECT_TRUE(diagnostics.hasBlocker());
  std::string text;
  llvm::raw_string_ostream stream(text);
  diagnostics.print(stream, "src/");
  EXPECT_EQ(text, "/far/a.h: warning: whole [z]\n"
                  "src/b.c:9: remark: early [y]\n"
                  "src/b.c:10:2: warning: late [x]\n");
}

TEST(Report, NeverCountsABlockedFileAsMigrated) {
  Report report{{"cpu", "ucx"},
                {{"b.cu", FileStatus::Migrated, {{"cudaFree", 1}}, 2, 0},
                 {"a.c", FileStatus::Migrated, {{"MPI_Send", 3}}, 0, 4}},
                {{"step", {"b.cu", 4, 17}, "fibers", "it has a barrier"}},
                {"app"}};
  Diagnostics diagnostics;
  EXPECT_EQ(Json::parse(renderJson(report, diagnostics))["summary"]["complete"], true);
  diagnostics.add({{"b.cu", 7, 3}, Severity::Blocker, "x", "text"});
  EXPECT_EQ(Json::parse(renderJson(report, diagnostics)), Json::parse(R"({
    "format": 1, "backEnds": ["cpu", "ucx"], "leftOut": ["app"], "optimizations": [],
    "checkpoint": null,
    "ready": {"cpu": false, "cuda": false, "hip": false, "ucx": false, "mpi": false},
    "summary": {"complete": false, "calls": 4, "launches": 2, "kernels": 1, "findings": 0,
      "files": {"migrated": 1, "renamed": 0, "unchanged": 0, "incomplete": 1},
      "diagnostics": {"blocker": 1, "warning": 0, "remark": 0}},
    "files": [
      {"path": "a.c", "status": "migrated", "calls": {"MPI_Send": 3}, "launches": 0, "renamedTokens": 4,
       "diff": ""},
      {"path": "b.cu", "status": "incomplete", "calls": {"cudaFree": 1}, "launches": 2, "renamedTokens": 0,
       "diff": ""}],
    "kernels": [{"name": "step", "place": {"file": "b.cu", "line": 4, "column": 17},
      "cpuForm": "fibers", "reason": "it has a barrier"}],
    "diagnostics": [{"id": "x", "severity": "blocker", "message": "text",
      "finding": false, "breaks": [], "sourceLine": "", "notes": [],
      "place": {"file": "b.cu", "line": 7, "column": 3}}]})"));
}

TEST(Report, IsValidForNamesThatAreNotUtf8) {
  Report report{{}, {{"caf\xE9.c", FileStatus::Unchanged, {}}}, {}};
  Json file = Json::parse(renderJson(report, {}))["files"][0];
  EXPECT_EQ(file["path"], "caf\uFFFD.c");
  EXPECT_EQ(file["calls"], Json::object());
}

} // namespace
} // namespace hpcm
