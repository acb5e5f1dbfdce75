#include "hpcm/Project/Files.h"

#include "llvm/ADT/ScopeExit.h"

#include <cstring>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace hpcm {

void fail(const fs::path &path, const llvm::Twine &cause) {
  throw std::runtime_error(path.string() + ": " + cause.str());
}

std::string readFile(const fs::path &path, size_t limit) {
  int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0)
    fail(path, llvm::Twine("cannot read: ") + std::strerror(errno));
  llvm::scope_exit closeFile([&] { close(file); });
  std::string text;
  char block[1 << 16];
  while (text.size() < limit) {
    ssize_t count = read(file, block, std::min(sizeof block, limit - text.size()));
    if (count < 0)
      fail(path, llvm::Twine("cannot read: ") + std::strerror(errno));
    if (count == 0)
      break;
    text.append(block, count);
  }
  return text;
}

void createFile(const fs::path &path, llvm::StringRef text, fs::perms permissions) {
  int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  int error = file < 0 ? errno : 0;
  while (!error && !text.empty()) {
    ssize_t count = write(file, text.data(), text.size());
    if (count < 0)
      error = errno;
    else
      text = text.drop_front(count);
  }
  if (!error && fchmod(file, static_cast<mode_t>(permissions & fs::perms::all)) != 0)
    error = errno;
  if (file >= 0 && close(file) != 0 && !error)
    error = errno;
  if (error)
    throw fs::filesystem_error("write", path, std::error_code(error, std::generic_category()));
}

void removeAll(const fs::path &path) {
  std::error_code error;
  if (fs::is_directory(fs::symlink_status(path, error))) {
    fs::permissions(path, fs::perms::owner_all, fs::perm_options::add, error);
    for (fs::directory_iterator entry(path, error), end; !error && entry != end;
         entry.increment(error))
      removeAll(entry->path());
  }
  fs::remove(path, error);
}

fs::path resolve(const fs::path &path) {
  std::error_code error;
  fs::path resolved = fs::weakly_canonical(fs::absolute(path), error);
  if (error)
    resolved = fs::absolute(path).lexically_normal();
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

std::optional<std::string> pathWithin(const fs::path &folder, const fs::path &path) {
  llvm::StringRef rest = path.native();
  if (folder.empty())
    return rest.str();
  if (!rest.consume_front(llvm::StringRef(folder.native()).rtrim('/')) ||
      !(rest.empty() || rest.consume_front("/")))
    return std::nullopt;
  return rest.str();
}

fs::path linkTargetForCopy(const SourceTree &tree, const std::string &path) {
  fs::path link = fs::path(tree.root) / path;
  fs::path target = fs::read_symlink(link);
  fs::path inTree = (fs::path(path).parent_path() / target).lexically_normal();
  if (target.is_relative() && (inTree.empty() || *inTree.begin() != ".."))
    return target;
  // A link that enters the tree from outside would lead from the copy back to the original.
  fs::path resolved = resolve(link.parent_path() / target);
  if (pathWithin(tree.root, resolved))
    return resolved.lexically_relative(link.parent_path());
  return target.is_absolute() ? target : resolved;
}

std::string generatedFolderOf(const CompileCommand &command) {
  return command.generatedHeaders ? command.generatedHeaders->path() : "";
}

TemporaryFolder::TemporaryFolder() {
  std::string name = fs::canonical(fs::temp_directory_path()) / "hpcm-XXXXXX";
  if (!mkdtemp(name.data()))
    fail(name, llvm::Twine("cannot make a temporary folder: ") + std::strerror(errno));
  folder = name;
}

} // namespace hpcm
