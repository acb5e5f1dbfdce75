// Stands in for the C library's functions that open, make and remove files. Without a checkpoint
// folder they only pass each call on.
#undef _FORTIFY_SOURCE

#include "checkpoint/files/journal.h"
#include "checkpoint/files/open_files.h"
#include "checkpoint/files/paths.h"
#include "checkpoint/progress.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <cstdarg>
#include <cstring>
#include <filesystem>

namespace {

using namespace hpcm::checkpoint;
using namespace hpcm::checkpoint::files;
namespace fs = std::filesystem;

#define CALLER __builtin_return_address(0)
/// The C library's own function of that name.
#define NEXT(name)                                                                                 \
  [] {                                                                                             \
    static const auto next = reinterpret_cast<decltype(&::name)>(dlsym(RTLD_NEXT, #name));         \
    return next;                                                                                   \
  }()

/// The work that we add to a call, which leaves no trace in `errno`.
class Aside {
public:
  Aside() = default;
  Aside(const Aside &) = delete;
  ~Aside() { errno = error; }

private:
  int error = errno;
  OwnCalls own;
};

bool isWatched(const void *caller, const char *path = "") {
  return isEnabled() && !OwnCalls::areUnderWay() && path && !isOfSystem(path) &&
         isProgramCode(caller);
}

/// The name that a call must use, once the journal is ready for that call.
class Prepared {
public:
  Prepared(const void *caller, int folder, const char *path, Use use, bool follows)
      : isOfProgram(isWatched(caller, path)), given(path) {
    if (!isOfProgram || !*path)
      return;
    const Aside aside;
    if (use == Use::look && !Journal::instance().isResuming())
      return;
    full = fullName(folder, path, follows).value_or("");
    if (!full.empty())
      if (std::string name = Journal::instance().prepare(full, use); name != full)
        scratch = std::move(name);
  }

  const char *name() const { return scratch.empty() ? given : scratch.c_str(); }

  const bool isOfProgram;
  std::string full, scratch;

private:
  const char *given;
};

Use useOf(int flags) {
  if ((flags & O_TMPFILE) == O_TMPFILE || (flags & O_PATH))
    return Use::look;
  if (flags & O_TRUNC)
    return (flags & (O_CREAT | O_EXCL)) == O_CREAT ? Use::replace : Use::change;
  if ((flags & O_ACCMODE) == O_RDONLY)
    return flags & O_CREAT ? Use::append : Use::read;
  return flags & O_APPEND ? Use::append : Use::change;
}

Use useOf(const char *mode) {
  if (*mode == 'w')
    return std::strchr(mode, 'x') ? Use::change : Use::replace;
  if (*mode == 'a')
    return Use::append;
  return std::strchr(mode, '+') ? Use::change : Use::read;
}

int moveUp(int descriptor, int lowest) {
  const int command = fcntl(descriptor, F_GETFD) & FD_CLOEXEC ? F_DUPFD_CLOEXEC : F_DUPFD;
  const int moved = fcntl(descriptor, command, lowest);
  if (moved < 0)
    return descriptor;
  close(descriptor);
  return moved;
}

/// Records a new descriptor, and gives it the number that it has in every run.
int adopt(int descriptor) {
  if (descriptor < 0)
    return descriptor;
  const Aside aside;
  // A program that has closed a standard stream counts on getting its number.
  if (descriptor > STDERR_FILENO && descriptor < firstPlainDescriptor)
    descriptor = moveUp(descriptor, firstPlainDescriptor);
  if (descriptor >= firstOwnDescriptor && descriptor < firstOwnDescriptor + ownDescriptors)
    descriptor = moveUp(descriptor, firstOwnDescriptor + ownDescriptors);
  OpenFiles::instance().addDescriptor(descriptor);
  return descriptor;
}

int openFile(const void *caller, int folder, const char *path, int flags, mode_t mode) {
  const Prepared file(caller, folder, path, useOf(flags), !(flags & O_NOFOLLOW));
  const int descriptor = NEXT(openat)(folder, file.name(), flags, mode);
  return file.full.empty() ? descriptor : adopt(descriptor);
}

mode_t modeAfter(int flags, std::va_list rest) {
  return (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
}

template <class Open>
std::FILE *openStream(const void *caller, const char *path, const char *mode, Open open) {
  const Prepared file(caller, AT_FDCWD, path, useOf(mode), true);
  if (!file.isOfProgram)
    return open(path);
  const heap::Unrecorded guard;
  std::FILE *stream = open(file.name());
  if (stream) {
    const Aside aside;
    OpenFiles::instance().addStream(stream, !*path);
    if (!file.full.empty())
      OpenFiles::instance().addDescriptor(fileno(stream));
  }
  return stream;
}

int adoptTemporary(const void *caller, const char *path, int descriptor) {
  if (descriptor < 0 || !isWatched(caller, path))
    return descriptor;
  const Aside aside;
  const std::optional<std::string> name = fullName(AT_FDCWD, path, false);
  if (!name)
    return descriptor;
  Journal::instance().noteCreation(*name);
  return adopt(descriptor);
}

/// For a call that changes an open file other than by writing to it.
void prepareDescriptor(const void *caller, int descriptor) {
  if (!isWatched(caller))
    return;
  const Aside aside;
  struct stat facts = {};
  if (fstat(descriptor, &facts) == 0 && facts.st_nlink != 0)
    if (const auto name = fullName(AT_FDCWD, nameOfDescriptor(descriptor).c_str(), false))
      Journal::instance().prepare(*name, Use::change);
}

/// A folder takes with it all that it holds.
void prepareContents(const Prepared &from, const Prepared &to) {
  const Aside aside;
  std::error_code error;
  if (from.full.empty() || to.full.empty() || !from.scratch.empty() ||
      !fs::is_directory(fs::symlink_status(from.full, error)))
    return;
  for (fs::recursive_directory_iterator each(from.full, error), end; !error && each != end;
       each.increment(error)) {
    Journal::instance().prepare(each->path(), Use::change);
    Journal::instance().prepare(to.full + each->path().native().substr(from.full.size()),
                                Use::change);
  }
}

/// Scratch files may lie on another file system than the program's.
int moveAcross(const char *from, const char *to) {
  const OwnCalls own;
  std::error_code error;
  fs::copy(from, to,
           fs::copy_options::overwrite_existing | fs::copy_options::recursive |
               fs::copy_options::copy_symlinks,
           error);
  if (!error)
    fs::remove_all(from, error);
  errno = error.value();
  return error ? -1 : 0;
}

int renameFile(const void *caller, int oldFolder, const char *oldPath, int newFolder,
               const char *newPath, unsigned flags) {
  const Prepared from(caller, oldFolder, oldPath, Use::change, false);
  const Prepared to(caller, newFolder, newPath, flags == 0 ? Use::replace : Use::change, false);
  prepareContents(from, to);
  if (flags & RENAME_EXCHANGE)
    prepareContents(to, from);
  const int result = NEXT(renameat2)(oldFolder, from.name(), newFolder, to.name(), flags);
  const bool isDiverted = !from.scratch.empty() || !to.scratch.empty();
  if (result != 0 && errno == EXDEV && isDiverted && flags == 0)
    return moveAcross(from.scratch.empty() ? from.full.c_str() : from.name(),
                      to.scratch.empty() ? to.full.c_str() : to.name());
  return result;
}

int removeFile(const void *caller, int folder, const char *path, int flags) {
  return NEXT(unlinkat)(folder, Prepared(caller, folder, path, Use::change, false).name(), flags);
}

int linkFile(const void *caller, int oldFolder, const char *oldPath, int newFolder,
             const char *newPath, int flags) {
  const Prepared from(caller, oldFolder, oldPath, Use::look, flags & AT_SYMLINK_FOLLOW);
  const Prepared to(caller, newFolder, newPath, Use::append, false);
  return NEXT(linkat)(oldFolder, from.name(), newFolder, to.name(), flags);
}

/// For the calls that make a name, and fail if it is taken.
Prepared newName(const void *caller, int folder, const char *path) {
  return {caller, folder, path, Use::append, false};
}

Prepared lookAt(const void *caller, const char *path, bool follows) {
  return {caller, AT_FDCWD, path, Use::look, follows};
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier,
// bugprone-macro-parentheses)
extern "C" {

int open(const char *path, int flags, ...) {
  std::va_list rest;
  va_start(rest, flags);
  const mode_t mode = modeAfter(flags, rest);
  va_end(rest);
  return openFile(CALLER, AT_FDCWD, path, flags, mode);
}
int openat(int folder, const char *path, int flags, ...) {
  std::va_list rest;
  va_start(rest, flags);
  const mode_t mode = modeAfter(flags, rest);
  va_end(rest);
  return openFile(CALLER, folder, path, flags, mode);
}
int creat(const char *path, mode_t mode) {
  return openFile(CALLER, AT_FDCWD, path, O_WRONLY | O_CREAT | O_TRUNC, mode);
}
// What a program built with _FORTIFY_SOURCE calls.
int __open_2(const char *path, int flags) { return openFile(CALLER, AT_FDCWD, path, flags, 0); }
int __openat_2(int folder, const char *path, int flags) {
  return openFile(CALLER, folder, path, flags, 0);
}

std::FILE *fopen(const char *path, const char *mode) {
  return openStream(CALLER, path, mode, [&](const char *name) { return NEXT(fopen)(name, mode); });
}
std::FILE *freopen(const char *path, const char *mode, std::FILE *stream) {
  if (!path && useOf(mode) != Use::read)
    prepareDescriptor(CALLER, fileno(stream));
  return openStream(CALLER, path, mode,
                    [&](const char *name) { return NEXT(freopen)(name, mode, stream); });
}
std::FILE *fdopen(int descriptor, const char *mode) noexcept {
  return openStream(CALLER, "", mode, [&](const char *) { return NEXT(fdopen)(descriptor, mode); });
}
int fclose(std::FILE *stream) {
  if (isEnabled() && !OwnCalls::areUnderWay()) {
    const Aside aside;
    OpenFiles::instance().removeStream(stream);
  }
  return NEXT(fclose)(stream);
}

int mkstemp(char *path) { return adoptTemporary(CALLER, path, NEXT(mkstemp)(path)); }
int mkostemp(char *path, int flags) {
  return adoptTemporary(CALLER, path, NEXT(mkostemp)(path, flags));
}
int mkstemps(char *path, int suffix) {
  return adoptTemporary(CALLER, path, NEXT(mkstemps)(path, suffix));
}

int truncate(const char *path, off_t size) noexcept {
  return NEXT(truncate)(Prepared(CALLER, AT_FDCWD, path, Use::change, true).name(), size);
}
int ftruncate(int descriptor, off_t size) noexcept {
  prepareDescriptor(CALLER, descriptor);
  return NEXT(ftruncate)(descriptor, size);
}

int rename(const char *from, const char *to) noexcept {
  return renameFile(CALLER, AT_FDCWD, from, AT_FDCWD, to, 0);
}
int renameat(int oldFolder, const char *from, int newFolder, const char *to) noexcept {
  return renameFile(CALLER, oldFolder, from, newFolder, to, 0);
}
int renameat2(int oldFolder, const char *from, int newFolder, const char *to,
              unsigned flags) noexcept {
  return renameFile(CALLER, oldFolder, from, newFolder, to, flags);
}

int unlink(const char *path) noexcept { return removeFile(CALLER, AT_FDCWD, path, 0); }
int rmdir(const char *path) noexcept { return removeFile(CALLER, AT_FDCWD, path, AT_REMOVEDIR); }
int unlinkat(int folder, const char *path, int flags) noexcept {
  return removeFile(CALLER, folder, path, flags);
}
int remove(const char *path) noexcept {
  return NEXT(remove)(Prepared(CALLER, AT_FDCWD, path, Use::change, false).name());
}

int mkdir(const char *path, mode_t mode) noexcept {
  return NEXT(mkdir)(newName(CALLER, AT_FDCWD, path).name(), mode);
}
int mkdirat(int folder, const char *path, mode_t mode) noexcept {
  return NEXT(mkdirat)(folder, newName(CALLER, folder, path).name(), mode);
}
int symlink(const char *target, const char *path) noexcept {
  return NEXT(symlink)(target, newName(CALLER, AT_FDCWD, path).name());
}
int symlinkat(const char *target, int folder, const char *path) noexcept {
  return NEXT(symlinkat)(target, folder, newName(CALLER, folder, path).name());
}
int link(const char *from, const char *to) noexcept {
  return linkFile(CALLER, AT_FDCWD, from, AT_FDCWD, to, 0);
}
int linkat(int oldFolder, const char *from, int newFolder, const char *to, int flags) noexcept {
  return linkFile(CALLER, oldFolder, from, newFolder, to, flags);
}

int access(const char *path, int mode) noexcept {
  return NEXT(access)(lookAt(CALLER, path, true).name(), mode);
}
int stat(const char *path, struct stat *facts) noexcept {
  return fstatat(AT_FDCWD, lookAt(CALLER, path, true).name(), facts, 0);
}
int lstat(const char *path, struct stat *facts) noexcept {
  return fstatat(AT_FDCWD, lookAt(CALLER, path, false).name(), facts, AT_SYMLINK_NOFOLLOW);
}

// Offsets have 64 bits anyway, so the large-file forms are the same functions.
static_assert(sizeof(off_t) == sizeof(off64_t) && sizeof(struct stat) == sizeof(struct stat64));
#define ALIAS(name, target)                                                                        \
  asm(".globl " #name "\n.type " #name ", %function\n.set " #name ", " #target)
ALIAS(open64, open);
ALIAS(openat64, openat);
ALIAS(creat64, creat);
ALIAS(__open64_2, __open_2);
ALIAS(__openat64_2, __openat_2);
ALIAS(fopen64, fopen);
ALIAS(freopen64, freopen);
ALIAS(mkstemp64, mkstemp);
ALIAS(mkostemp64, mkostemp);
ALIAS(mkstemps64, mkstemps);
ALIAS(truncate64, truncate);
ALIAS(ftruncate64, ftruncate);
ALIAS(stat64, stat);
ALIAS(lstat64, lstat);
}
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier,
// bugprone-macro-parentheses)
