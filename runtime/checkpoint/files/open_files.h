// The record of what the program has open. Any thread may use it, within `OwnCalls`.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <cstdio>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace hpcm::checkpoint::files {

/// From here up lie the descriptors that the program holds as plain numbers. The runtime's own are
/// elsewhere, so these are the same in every run, whatever the device or the transport.
inline constexpr int firstPlainDescriptor = 384;
/// Checkpoints open their own files in this range, so the program is given none of it.
inline constexpr int firstOwnDescriptor = 768, ownDescriptors = 32;

class OpenFiles {
public:
  struct Stream {
    std::FILE *file;
    /// Those of stdin, stdout and stderr are 0, 1 and 2. None is used twice.
    std::uint64_t number;
    /// Its place among those that were open at the end of the set-up.
    std::optional<std::uint64_t> placeInSetUp;
    /// The program knows the number of its descriptor, as after `fdopen`.
    bool isOnPlain = false;
  };

  static OpenFiles &instance();

  /// The program has opened the file that is there.
  void addDescriptor(int descriptor);
  /// All that lead to such files, including those from `dup`, in order.
  std::vector<int> descriptors();

  void addStream(std::FILE *file, bool isOnPlain);
  void removeStream(std::FILE *file);
  /// In the order of their numbers.
  std::vector<Stream> streams();
  std::optional<std::uint64_t> numberOf(const void *file);
  /// Null if there is none.
  std::FILE *streamWith(std::uint64_t number);
  /// Gives each stream its place.
  void endSetUp();

  std::uint64_t nextNumber();
  void replaceStreams(const std::vector<Stream> &all, std::uint64_t nextNumber);
  /// `to` takes the number and the place of `from`, which is forgotten. Returns whether it had a
  /// place.
  bool handOver(std::FILE *from, std::FILE *to);

private:
  using Identity = std::pair<dev_t, ino_t>;

  OpenFiles();

  std::mutex mutex;
  std::set<Identity> identities;
  std::map<const void *, Stream> byAddress;
  std::uint64_t numbers = 0;
};

} // namespace hpcm::checkpoint::files
