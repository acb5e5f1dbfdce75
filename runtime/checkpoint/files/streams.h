// What the files' keeper does for std::cin, std::cout, std::cerr and std::clog.
#pragma once

#include "checkpoint/part.h"

#include <array>
#include <iosfwd>

namespace hpcm::checkpoint::files {

class StandardStreams {
public:
  void enter();
  /// Empties their buffers. That of the input only if `readsFile`: otherwise it is the launcher's.
  static void settle(bool readsFile);
  void save(Writer &section) const;
  static void restore(Reader &section);

private:
  std::array<std::streambuf *, 4> buffersOfSetUp = {};
};

} // namespace hpcm::checkpoint::files
