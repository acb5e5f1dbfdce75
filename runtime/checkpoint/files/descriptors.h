// What a rank has open, as a checkpoint holds it.
#pragma once

#include "checkpoint/files/history.h"
#include "checkpoint/files/open_files.h"

namespace hpcm::checkpoint::files {

struct Descriptor {
  /// The bits of `flags`, which are part of the format.
  static constexpr unsigned reading = 1, writing = 2, appending = 4, closedOnExec = 8, regular = 16;
  /// The program may have its number in a variable.
  static constexpr unsigned plain = 32;

  int number = 0;
  std::string path;
  unsigned flags = 0;
  std::uint64_t position = 0;
  std::uint64_t size = 0;
  /// An earlier one whose position it shares, as after `dup`.
  std::optional<std::uint64_t> twin;
};

/// A `FILE`.
struct Stream {
  /// The bits of `flags`, which are part of the format.
  static constexpr unsigned atEnd = 1, failed = 2, lineBuffered = 4, unbuffered = 8;

  std::uint64_t number = 0;
  std::optional<std::uint64_t> placeInSetUp;
  /// An index of the descriptors. Nothing if it is on one that the rank inherited.
  std::optional<std::uint64_t> descriptor;
  unsigned flags = 0;
};

/// Any member may throw a Refusal. All need `OwnCalls`.
struct OpenState {
  /// Flushes every stream. `mustRestore`: whether to refuse what cannot be opened again.
  static OpenState now(bool mustRestore);
  static OpenState read(Reader &section);
  void write(Writer &section) const;

  HeldFiles held() const;
  std::vector<int> plainNumbers() const;
  /// Whether `reopen` can work.
  void check() const;
  /// Puts this state in the place of the set-up's. A stream of the set-up keeps its address.
  void reopen() const;

  std::vector<Descriptor> descriptors;
  std::vector<Stream> streams;
  std::uint64_t nextStreamNumber = 0;
};

/// Leaves a stream open on nothing, since its owner may yet flush or close it.
void disconnect(std::FILE *file);

} // namespace hpcm::checkpoint::files
