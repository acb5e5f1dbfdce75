// Keeps two jobs out of one checkpoint folder. The kernel frees a lock when its holders have died.
#pragma once

#include "launcher/descriptor.h"

#include <chrono>
#include <string>

namespace hpcm::launcher {

/// Returns false if another holds it for that long. Throws LaunchError, which names `path`.
bool lockByte(const Descriptor &file, off_t byte, std::chrono::milliseconds patience,
              const std::string &path);

/// The constructor and `lockForRanks` throw LaunchError.
class FolderLock {
public:
  explicit FolderLock(const std::string &folder);

  /// Waits until the last rank of any earlier run has gone. Returns the descriptor that the next
  /// ranks must inherit.
  int lockForRanks();
  /// Removes the lock's file. The folder is free from then on.
  void remove() const;

private:
  Descriptor open() const;
  [[noreturn]] void refuse(const std::string &holder) const;

  const std::string folder;
  const std::string path;
  Descriptor ofLauncher;
  Descriptor ofRanks;
};

} // namespace hpcm::launcher
