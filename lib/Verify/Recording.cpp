#include "Recording.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace hpcm::verify {
namespace {

std::vector<fs::path> streamFiles(const fs::path &merged, unsigned ranks) {
  if (fs::exists(merged))
    return {merged};
  std::vector<fs::path> files;
  for (fs::path next; fs::exists(next = merged.native() + "." + std::to_string(files.size()));)
    files.push_back(next);
  if (!files.empty() && files.size() != ranks)
    fail(merged.parent_path(),
         "it has the output of " + Twine(files.size()) + " ranks, not " + Twine(ranks));
  return files;
}

} // namespace

std::string describeRun(const Options &options) {
  std::string text = "-n " + std::to_string(options.ranks) + " " +
                     fs::path(options.command[0]).filename().string();
  for (const std::string &argument : drop_begin(options.command))
    text += " " + argument;
  return text + "\n";
}

Recording Recording::read(const fs::path &path, const Options &options) {
  Recording run;
  run.status = options.status;
  if (!fs::exists(path))
    fail(path, "no such file or folder");
  if (!fs::is_directory(path)) {
    run.streams[0] = {path};
    return run;
  }
  if (fs::exists(path / "command"))
    if (const std::string text = readFile(path / "command"); text != describeRun(options))
      fail(path, "this records another run: " + StringRef(text).trim());
  if (fs::exists(path / "status") &&
      !to_integer(StringRef(readFile(path / "status")).trim(), run.status))
    fail(path / "status", "not a number");
  for (auto [name, files] : zip(streamNames, run.streams))
    files = streamFiles(path / name, options.ranks);
  if (run.streams[0].empty())
    fail(path, "not a recording, since it has no file 'stdout'");
  if (const fs::path folder = path / "files"; fs::exists(folder)) {
    run.files.emplace();
    for (const fs::directory_entry &entry : fs::recursive_directory_iterator(folder))
      if (entry.is_regular_file())
        (*run.files)[entry.path().lexically_relative(folder)] = entry.path();
  }
  return run;
}

std::vector<Recording> readRecordings(const Options &options) {
  std::vector<Recording> runs;
  for (const fs::path given : options.recordings) {
    const size_t before = runs.size();
    for (fs::path next;
         fs::exists(next = given / ("original-" + std::to_string(runs.size() - before + 1)));)
      runs.push_back(Recording::read(next, options));
    if (runs.size() == before)
      runs.push_back(Recording::read(given, options));
  }
  return runs;
}

} // namespace hpcm::verify
