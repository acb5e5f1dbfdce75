#include "checkpoint/files/lease.h"

#include "checkpoint/files/notes.h"
#include "checkpoint/folder.h"
#include "checkpoint/format/layout.h"
#include "checkpoint/launch.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

namespace hpcm::checkpoint::files {
namespace {

/// A network file system answers `open` from its server, and `access` from its cache.
bool isGone(const std::string &path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0)
    return errno == ENOENT || errno == ESTALE;
  close(descriptor);
  return false;
}

std::string abandonedMark() { return journalFolder() + "/" + abandonedName; }

} // namespace

// A job that a rank starts inherits the variable, but has a run of its own.
bool hasLease() { return launch().lease != 0 && launch().lease == launch().run; }

void requireLease() {
  if (!hasLease())
    return;
  if (const std::string lease = numberedFolder(launch().folder, leasePrefix, launch().lease);
      isGone(lease)) {
    // Not through `stderr`, whose lock another thread may hold.
    dprintf(STDERR_FILENO, "hpcm: rank %d stops, since %s is gone\n", rankInJob(), lease.c_str());
    std::raise(SIGKILL);
  }
}

void takeFromAbandoned(const std::string &path, const Note &note) {
  if (isGone(abandonedMark()))
    return;
  try {
    renew(path, note);
  } catch (const Refusal &reason) {
    std::fprintf(stderr,
                 "hpcm: warning: cannot copy %s (%s), so a lost host could write to it if it "
                 "thaws\n",
                 path.c_str(), reason.what());
  }
}

void forgetAbandoned() {
  requireLease();
  unlink(abandonedMark().c_str());
}

} // namespace hpcm::checkpoint::files
