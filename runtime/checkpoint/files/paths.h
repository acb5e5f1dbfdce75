// The names of the program's files, and which of them checkpoints look after.
#pragma once

#include "checkpoint/heap.h"

#include <optional>
#include <string>

namespace hpcm::checkpoint::files {

/// While one lives, the thread's calls go straight to the C library, and are not the program's.
class OwnCalls {
public:
  OwnCalls() { ++depth; }
  OwnCalls(const OwnCalls &) = delete;
  ~OwnCalls() { --depth; }

  static bool areUnderWay() { return depth != 0; }

private:
  [[gnu::tls_model("initial-exec")]] static constinit inline thread_local unsigned depth = 0;
  heap::Unrecorded unrecorded;
};

/// Whether the code at this address works for the program, and not for the runtime or a driver.
bool isProgramCode(const void *address);
/// Whether it names a file of the kernel's, such as one in /proc.
bool isOfSystem(std::string_view path);
/// Whether a full name is that of one of our own files in the checkpoint folder.
bool isOfCheckpoints(const std::string &path);

/// The absolute name, without symbolic links, of what `path` means in the open folder `folder`. It
/// need not exist. A link at its end stays unless `follows`. Nothing for a file of the system or of
/// the checkpoints.
std::optional<std::string> fullName(int folder, const char *path, bool follows);
/// What the kernel calls the file that is open there.
std::string nameOfDescriptor(int descriptor);
std::string parentOf(const std::string &path);

/// Throws a Refusal that completes "cannot ACTION PATH" with the reason in `errno`.
[[noreturn]] void refuseFile(const char *action, const std::string &path);

} // namespace hpcm::checkpoint::files
