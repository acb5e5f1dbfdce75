#include "launcher/restart/folder_lock.h"

#include "bootstrap/job.h"
#include "launcher/options.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstring>
#include <fstream>
#include <thread>

namespace hpcm::launcher {
namespace {

using namespace std::chrono_literals;

/// Each lock covers one byte of the file.
constexpr off_t launcherByte = 0, ranksByte = 1;
/// Killed processes hold their locks while they die, which for a large rank takes a while.
constexpr auto timeForLauncher = 500ms, timeForRanks = 30'000ms;

bool isAt(const Descriptor &file, const std::string &path) {
  struct stat opened{}, named{};
  return fstat(file.get(), &opened) == 0 && stat(path.c_str(), &named) == 0 &&
         opened.st_ino == named.st_ino;
}

} // namespace

bool lockByte(const Descriptor &file, off_t byte, std::chrono::milliseconds patience,
              const std::string &path) {
  struct flock range{};
  range.l_type = F_WRLCK;
  range.l_start = byte;
  range.l_len = 1;
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (fcntl(file.get(), F_OFD_SETLK, &range) != 0) {
    if (errno != EAGAIN && errno != EACCES && errno != EINTR)
      throw LaunchError("cannot lock '" + path + "': " + std::strerror(errno), 1);
    if (std::chrono::steady_clock::now() >= deadline)
      return false;
    std::this_thread::sleep_for(2ms);
  }
  return true;
}

FolderLock::FolderLock(const std::string &folder) : folder(folder), path(folder + "/hpcm-lock") {
  // A job that finishes removes the file that it had locked.
  while (!isAt(ofLauncher, path)) {
    ofLauncher = open();
    if (!lockByte(ofLauncher, launcherByte, timeForLauncher, path)) {
      std::string holder;
      std::getline(std::ifstream(path), holder);
      refuse("another job" + (holder.empty() ? "" : " (" + holder + ")"));
    }
  }
  // This only informs, so a full disk may stop it.
  if (ftruncate(ofLauncher.get(), 0) == 0)
    dprintf(ofLauncher.get(), "process %d on %s\n", getpid(), bootstrap::hostName().c_str());
}

int FolderLock::lockForRanks() {
  ofRanks = open();
  if (!lockByte(ofRanks, ranksByte, timeForRanks, path))
    refuse("a process of an earlier run");
  return ofRanks.get();
}

void FolderLock::remove() const { unlink(path.c_str()); }

Descriptor FolderLock::open() const {
  Descriptor file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666));
  if (!file)
    throw LaunchError("cannot keep checkpoints in '" + folder + "': " + std::strerror(errno), 1);
  return file;
}

void FolderLock::refuse(const std::string &holder) const {
  throw LaunchError("the checkpoint folder '" + folder + "' is in use by " + holder, 1);
}

} // namespace hpcm::launcher
