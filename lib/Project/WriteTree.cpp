#include "Manifest.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"

#include <cstdio>
#include <cstring>
#include <fcntl.h>
#include <set>
#include <sys/file.h>
#include <unistd.h>

namespace hpcm {
namespace {

using llvm::StringRef;

constexpr auto plainFile = static_cast<fs::perms>(0644);
constexpr auto plainFolder = static_cast<fs::perms>(0755);

/// One thing that the new OUT gets from us.
struct Entry {
  fs::file_type type = fs::file_type::regular;
  std::string fingerprint;
  fs::perms permissions = plainFile;
  fs::file_time_type time;
  /// Of a file that is not a plain copy.
  const std::string *text = nullptr;
  fs::path linkTarget;
};
using Plan = std::map<std::string, Entry>;

Entry describe(const SourceTree &tree, const TreeFile &file) {
  fs::path path = fs::path(tree.root) / file.path;
  // The header of a single file may be a link to a file that does not come along.
  fs::file_status status =
      file.kind == FileKind::Other ? fs::symlink_status(path) : fs::status(path);
  Entry entry;
  entry.type = status.type();
  entry.permissions = status.permissions() & fs::perms::all;
  if (fs::is_symlink(status)) {
    entry.linkTarget = linkTargetForCopy(tree, file.path);
    entry.fingerprint = fingerprintOfLink(entry.linkTarget);
  } else {
    entry.time = fs::last_write_time(path);
    entry.fingerprint = fingerprintOnDisk(fs::canonical(path));
  }
  return entry;
}

Plan planTree(const SourceTree &tree, const FileContents &contents) {
  Plan plan;
  for (const TreeFile &file : tree.files)
    plan[file.path] = describe(tree, file);
  for (const auto &[path, text] : contents) {
    if (path.empty() || path[0] == '/' || fs::path(path).lexically_normal() != path ||
        *fs::path(path).begin() == "..")
      fail(path, "cannot be written: it is not a path inside the output folder");
    auto [found, isNew] = plan.try_emplace(path);
    Entry &entry = found->second;
    if (isNew || entry.type != fs::file_type::regular) {
      entry = {};
      entry.time = fs::file_time_type::clock::now();
    }
    entry.text = &text;
    entry.fingerprint = fingerprintOfText(text);
  }
  Entry folder{fs::file_type::directory, folderFingerprint, plainFolder, {}, nullptr, {}};
  for (const auto &[path, entry] : plan)
    for (fs::path above = fs::path(path).parent_path(); !above.empty(); above = above.parent_path())
      if (plan.try_emplace(above, folder).first->second.type != fs::file_type::directory)
        fail(path, "cannot be written: " + above.string() + " is a link or a file");
  return plan;
}

/// What the old OUT holds, sorted by what becomes of it.
struct Survey {
  /// Ours, and already as planned.
  std::set<std::string> current;
  /// Somebody else's, with the folders that lead to them.
  std::set<std::string> kept;
  std::vector<std::string> conflicts;
};

void surveyFolder(const fs::path &output, const fs::path &folder, const Manifest &manifest,
                  const Plan &plan, Survey &survey) {
  for (const fs::directory_entry &item : fs::directory_iterator(output / folder)) {
    std::string path = folder / item.path().filename();
    if (path == manifestName)
      continue;
    auto written = manifest.find(path);
    auto planned = plan.find(path);
    bool isWritten = written != manifest.end(), isPlanned = planned != plan.end();
    size_t keptBefore = survey.kept.size();
    if (fs::is_directory(item.symlink_status()))
      surveyFolder(output, path, manifest, plan, survey);
    bool holdsOthers = survey.kept.size() != keptBefore;

    std::string found = isWritten || isPlanned ? fingerprintOnDisk(item.path()) : "";
    bool isAsWritten = isWritten && found == written->second;
    if (isPlanned && found == planned->second.fingerprint)
      survey.current.insert(path);
    else if (isAsWritten && !holdsOthers)
      continue;
    else if (isWritten && !isAsWritten)
      survey.conflicts.push_back(item.path().string() + ": changed since the last migration");
    else if (isPlanned)
      survey.conflicts.push_back(item.path().string() + ": not written by hpc-migrate");
    else
      survey.kept.insert(path);
  }
}

/// A hard link costs no space and keeps the time, so that make does not rebuild.
void carryOver(const fs::path &from, const fs::path &to) {
  fs::file_status status = fs::symlink_status(from);
  if (fs::is_directory(status)) {
    fs::create_directory(to);
  } else if (linkat(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), 0) != 0) {
    fs::copy(from, to, fs::copy_options::copy_symlinks);
    if (!fs::is_symlink(status))
      fs::last_write_time(to, fs::last_write_time(from));
  }
}

/// A file that changes in a re-run must be newer than the objects that were built from it, yet
/// the changed files keep their order in time.
void renewChangedFiles(Plan &plan, const Survey &survey) {
  std::map<fs::file_time_type, std::vector<Entry *>> byTime;
  for (auto &[path, entry] : plan)
    if (!survey.current.contains(path))
      byTime[entry.time].push_back(&entry);
  auto time = fs::file_time_type::clock::now() - std::chrono::nanoseconds(byTime.size());
  for (const auto &[oldTime, entries] : byTime) {
    time += std::chrono::nanoseconds(1);
    for (Entry *entry : entries)
      entry->time = time;
  }
}

void fillStage(const SourceTree &tree, const Plan &plan, const Survey &survey,
               const fs::path &output, const fs::path &stage) {
  for (const auto &[path, entry] : plan) {
    fs::path file = stage / path;
    bool isCurrent = survey.current.contains(path);
    if (entry.type == fs::file_type::directory) {
      // The owner must be able to build in the copy of a read-only tree.
      fs::create_directory(file);
      fs::permissions(file, entry.permissions | fs::perms::owner_all);
    } else if (entry.type == fs::file_type::symlink) {
      fs::create_symlink(entry.linkTarget, file);
    } else if (isCurrent && fs::status(output / path).permissions() == entry.permissions) {
      carryOver(output / path, file);
    } else {
      if (entry.text) {
        createFile(file, *entry.text, entry.permissions);
      } else if (std::error_code error; !fs::copy_file(fs::path(tree.root) / path, file, error)) {
        throw fs::filesystem_error("copy", file, error);
      }
      fs::permissions(file, entry.permissions);
      fs::last_write_time(file, isCurrent ? fs::last_write_time(output / path) : entry.time);
    }
  }
  for (const std::string &path : survey.kept)
    carryOver(output / path, stage / path);
  for (const std::string &path : survey.kept)
    if (fs::file_status status = fs::symlink_status(output / path); fs::is_directory(status))
      fs::permissions(stage / path, status.permissions());
}

/// Where the file system cannot exchange two names, `spare` holds the old OUT for an instant.
void swapIn(const fs::path &stage, const fs::path &output, const fs::path &spare) {
  if (!fs::exists(output))
    return fs::rename(stage, output);
  fs::permissions(stage, fs::status(output).permissions());
  if (renameat2(AT_FDCWD, stage.c_str(), AT_FDCWD, output.c_str(), RENAME_EXCHANGE) == 0)
    return;
  if (errno == EBUSY || errno == EXDEV)
    fail(output, "is a mount point and cannot be replaced; name a folder inside it");
  fs::rename(output, spare);
  fs::rename(stage, output);
}

void restoreSpare(const fs::path &spare, const fs::path &output) {
  std::error_code ignored;
  if (!fs::exists(output, ignored))
    fs::rename(spare, output, ignored);
}

void checkOutput(const fs::path &source, const fs::path &output) {
  if (output == source)
    fail(output, "the output folder is the source; the source is never changed, so name another");
  if (pathWithin(output, source))
    fail(output, "the output folder holds the source; name another");
  if (!fs::exists(fs::symlink_status(output)))
    return;
  if (!fs::is_directory(output))
    fail(output, "the output exists and is not a folder");
  if (!fs::is_empty(output) && !fs::exists(output / manifestName))
    fail(output, "the output folder holds files that hpc-migrate did not write, such as '" +
                     fs::directory_iterator(output)->path().filename().string() +
                     "'; name a new or empty folder");
}

void replaceOutput(const SourceTree &tree, Plan plan, const fs::path &output,
                   const fs::path &workFolder) {
  fs::create_directories(workFolder);
  int lock = open(workFolder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (lock < 0)
    fail(workFolder, std::strerror(errno));
  llvm::scope_exit unlock([&] { close(lock); });
  if (flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    fail(output, "another hpc-migrate is writing this folder");

  // A run that was killed may have left either of these.
  fs::path stage = workFolder / "new", spare = workFolder / "old";
  restoreSpare(spare, output);
  removeAll(stage);
  removeAll(spare);
  llvm::scope_exit cleanUp([&] {
    restoreSpare(spare, output);
    removeAll(workFolder);
  });

  checkOutput(tree.root, output);
  Survey survey;
  if (fs::exists(output) && !fs::is_empty(output)) {
    surveyFolder(output, "", readManifest(output), plan, survey);
    renewChangedFiles(plan, survey);
  }
  if (!survey.conflicts.empty()) {
    llvm::sort(survey.conflicts);
    throw std::runtime_error(llvm::join(survey.conflicts, "\n") +
                             "\nmove or delete what would be overwritten, or name another folder");
  }
  Manifest manifest;
  for (const auto &[path, entry] : plan)
    manifest[path] = entry.fingerprint;
  fs::create_directory(stage);
  fillStage(tree, plan, survey, output, stage);
  createFile(stage / manifestName, printManifest(manifest), plainFile);
  swapIn(stage, output, spare);
}

} // namespace

llvm::Error checkOutputFolder(StringRef source, StringRef output) {
  return catchFailures<llvm::Error>([&] {
    if (output.empty())
      throw std::runtime_error("the name of the output folder is empty");
    checkOutput(resolve(source.str()), resolve(output.str()));
    return llvm::Error::success();
  });
}

llvm::Error writeTree(const SourceTree &tree, const FileContents &contents, StringRef output) {
  return catchFailures<llvm::Error>([&] {
    fs::path folder = resolve(output.str());
    checkOutput(tree.root, folder);
    Plan plan = planTree(tree, contents);
    fs::path workFolder = folder.parent_path() / ("." + folder.filename().string() + stageEnding);
    try {
      replaceOutput(tree, std::move(plan), folder, workFolder);
    } catch (const fs::filesystem_error &error) {
      auto staged = pathWithin(workFolder / "new", error.path1());
      fail(staged ? folder / *staged : error.path1(),
           "cannot write the output: " + error.code().message());
    }
    return llvm::Error::success();
  });
}

} // namespace hpcm
