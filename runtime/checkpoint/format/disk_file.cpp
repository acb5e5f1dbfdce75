#include "checkpoint/format/disk_file.h"

#include "checkpoint/part.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

namespace hpcm::checkpoint {
namespace {

[[noreturn]] void fail(int error = errno) { throw Refusal(std::strerror(error)); }

} // namespace

int moveOutOfTheWay(int descriptor) {
  constexpr int lowest = 768;
  const long moved = syscall(SYS_fcntl, descriptor, F_DUPFD_CLOEXEC, lowest);
  if (moved < 0) {
    syscall(SYS_fcntl, descriptor, F_SETFD, FD_CLOEXEC);
    return descriptor;
  }
  syscall(SYS_close, descriptor);
  return static_cast<int>(moved);
}

// Without O_NONBLOCK, a pipe in a file's place would never open.
DiskFile::DiskFile(const std::string &path, int flags)
    : descriptor(static_cast<int>(
          syscall(SYS_openat, AT_FDCWD, path.c_str(), flags | O_CLOEXEC | O_NONBLOCK, 0666))) {
  if (descriptor < 0)
    fail();
  descriptor = moveOutOfTheWay(descriptor);
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0)
    sizeLimit = limit.rlim_cur;
}

DiskFile::~DiskFile() { syscall(SYS_close, descriptor); }

std::uint64_t DiskFile::size() const {
  struct stat status{};
  if (fstat(descriptor, &status) != 0)
    fail();
  return status.st_size;
}

void DiskFile::read(std::uint64_t offset, void *data, std::size_t size) const {
  for (std::size_t done = 0; done < size;) {
    const long step = syscall(SYS_pread64, descriptor, static_cast<char *>(data) + done,
                              size - done, offset + done);
    if (step == 0)
      throw Refusal("it is truncated");
    if (step > 0)
      done += step;
    else if (errno != EINTR)
      fail();
  }
}

void DiskFile::write(std::uint64_t offset, const void *data, std::size_t size) const {
  // The kernel would answer with a signal that kills.
  if (offset + size > sizeLimit)
    fail(EFBIG);
  for (std::size_t done = 0; done < size;) {
    const long step = syscall(SYS_pwrite64, descriptor, static_cast<const char *>(data) + done,
                              size - done, offset + done);
    if (step >= 0)
      done += step;
    else if (errno != EINTR)
      fail();
  }
}

void DiskFile::startSync(std::uint64_t offset, std::uint64_t size) const {
  sync_file_range(descriptor, static_cast<off_t>(offset), static_cast<off_t>(size),
                  SYNC_FILE_RANGE_WRITE);
}

void DiskFile::sync() const {
  // Some file systems cannot sync a folder.
  while (fsync(descriptor) != 0 && errno != EINVAL)
    if (errno != EINTR)
      fail();
}

std::string readWhole(const std::string &path) {
  constexpr std::uint64_t longest = std::uint64_t{1} << 30;
  const DiskFile file(path, O_RDONLY);
  const std::uint64_t size = file.size();
  if (size > longest)
    fail(EFBIG);
  std::string contents(size, '\0');
  file.read(0, contents.data(), contents.size());
  return contents;
}

void writeWhole(const std::string &path, std::string_view contents) {
  const DiskFile file(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW);
  file.write(0, contents.data(), contents.size());
  file.sync();
}

void syncFolder(const std::string &path) { DiskFile(path, O_RDONLY | O_DIRECTORY).sync(); }

} // namespace hpcm::checkpoint
