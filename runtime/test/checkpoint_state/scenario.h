// A program under test: a set-up, a loop's body, an ending, and the variables that the loop
// changes.
#pragma once

#include "checkpoint/files.h"

#include <hpcm/mpi.h>

#include <cstdio>
#include <functional>
#include <map>
#include <vector>

inline int rank = 0;

/// It does by hand what the memory's keeper does for a migrated program.
struct Program {
  using Writer = hpcm::checkpoint::Writer;
  using Reader = hpcm::checkpoint::Reader;

  template <class Plain>
  void keep(Plain &value) {
    savers.emplace_back([&](Writer &to) { to.bytes(&value, sizeof value); });
    restorers.emplace_back([&](Reader &from) { from.bytes(&value, sizeof value); });
  }
  void keep(std::FILE *&file) {
    savers.emplace_back([&](Writer &to) {
      to.number(file ? hpcm::checkpoint::numberOfFile(file).value() + 1 : 0);
    });
    restorers.emplace_back([&](Reader &from) {
      const std::uint64_t number = from.number();
      file =
          number ? static_cast<std::FILE *>(hpcm::checkpoint::fileWithNumber(number - 1)) : nullptr;
    });
  }
  void keep(hpcm::checkpoint::StreamKind kind, void *stream) {
    savers.emplace_back([=](Writer &to) { saveStream(kind, stream, to); });
    restorers.emplace_back([=](Reader &from) { restoreStream(kind, stream, true, from); });
  }
  /// Runs the time-step loop.
  void loop(const std::function<void(int step)> &body);

  std::vector<std::function<void(Writer &)>> savers;
  std::vector<std::function<void(Reader &)>> restorers;
};

using Scenarios = std::map<std::string, void (*)(Program &)>;
Scenarios fileScenarios();
Scenarios hiddenScenarios();

/// Ends the job unless the condition holds.
void require(bool condition, int line = __builtin_LINE());
/// A file name that no other rank uses.
inline std::string own(const std::string &stem) { return stem + "." + std::to_string(rank); }
