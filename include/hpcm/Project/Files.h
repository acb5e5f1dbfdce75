#ifndef HPCM_PROJECT_FILES_H
#define HPCM_PROJECT_FILES_H

#include "hpcm/Project/Project.h"

#include <filesystem>

namespace hpcm {

namespace fs = std::filesystem;

/// Inside the libraries that work on files, failures travel as exceptions, as those of
/// std::filesystem do. The public functions turn both into an `llvm::Error`.
[[noreturn]] void fail(const fs::path &path, const llvm::Twine &cause);

template <typename Result, typename Action>
Result catchFailures(const Action &action) {
  try {
    return action();
  } catch (const fs::filesystem_error &error) {
    return llvm::createStringError(error.path1().string() + ": " + error.code().message());
  } catch (const std::runtime_error &error) {
    return llvm::createStringError(llvm::Twine(error.what()));
  }
}

/// The first `limit` bytes of a file.
std::string readFile(const fs::path &path, size_t limit = SIZE_MAX);
/// Creates `path`, which must not exist: so it never writes through a link.
void createFile(const fs::path &path, llvm::StringRef text, fs::perms permissions);
/// Removes a file or a folder with all that it holds, read-only folders too, as far as it can.
void removeAll(const fs::path &path);

/// Absolute, with the links resolved as far as the path exists, and no trailing slash.
fs::path resolve(const fs::path &path);
/// `path` relative to `folder`, if it is that folder ("") or lies in it. Looks at the text only.
std::optional<std::string> pathWithin(const fs::path &folder, const fs::path &path);
/// What a copy of the link at `path` in the tree must point to, to mean the same.
fs::path linkTargetForCopy(const SourceTree &tree, const std::string &path);

/// A new folder of the system's temporary folder, removed with its contents.
class TemporaryFolder {
public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder &) = delete;
  TemporaryFolder &operator=(const TemporaryFolder &) = delete;
  ~TemporaryFolder() { removeAll(folder); }

  const fs::path &path() const { return folder; }

private:
  fs::path folder;
};

} // namespace hpcm

#endif
