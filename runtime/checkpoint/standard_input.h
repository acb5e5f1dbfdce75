// A rank's part in putting its standard input back where it was. The launcher replays that input
// and knows how much has been read, but not how much of it waits in the program's buffers.
#pragma once

#include <cstdint>

namespace hpcm::checkpoint {

/// It stands for the input that the process has when this is made.
class StandardInput {
public:
  StandardInput();

  std::uint64_t buffered() const;
  /// Throws a Refusal if the input ends first.
  void skip(std::uint64_t size) const;

private:
  /// False once the program has opened something else in its place.
  bool isInPlace() const;

  std::uint64_t device = 0;
  std::uint64_t inode = 0;
};

} // namespace hpcm::checkpoint
