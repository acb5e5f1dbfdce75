#include "launcher/restart/lease.h"

#include "checkpoint/format/disk_file.h"
#include "checkpoint/format/layout.h"
#include "checkpoint/part.h"
#include "launcher/restart/folder_lock.h"

#include <fcntl.h>

#include <cstring>
#include <filesystem>

namespace hpcm::launcher {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using namespace checkpoint;

/// The old ranks keep the old file, with their lock on it, and notice that it has lost its name.
void replaceLog(const std::string &journal) {
  const std::string path = journal + "/" + logName, fresh = path + ".new";
  const Descriptor old(open(path.c_str(), O_RDWR | O_CLOEXEC));
  if (!old)
    return;
  // A rank that holds it for longer is frozen, and changes nothing meanwhile.
  lockByte(old, 0, 500ms, path);
  try {
    writeWhole(fresh, readWhole(path));
    if (std::rename(fresh.c_str(), path.c_str()) != 0)
      throw Refusal(std::strerror(errno));
  } catch (const Refusal &) {
    unlink(fresh.c_str());
    throw;
  }
  syncFolder(journal);
}

} // namespace

Lease::Lease(const std::string &folder, std::uint64_t run)
    : path(numberedFolder(folder, leasePrefix, run)) {
  if (!Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666)))
    path.clear();
}

Lease::~Lease() {
  if (isGranted() && !isInUse)
    unlink(path.c_str());
}

void revokeLeases(const std::string &folder) {
  const std::string journal = folder + "/" + journalName, mark = journal + "/" + abandonedName;
  std::error_code ignored;
  for (const fs::path &entry : fs::directory_iterator(folder, ignored))
    if (entry.filename().native().starts_with(leasePrefix) &&
        std::rename(entry.c_str(), mark.c_str()) != 0)
      throw Refusal(std::strerror(errno));
  // The mark may also be that of a launcher which was killed just here.
  if (fs::exists(mark, ignored))
    replaceLog(journal);
}

} // namespace hpcm::launcher
