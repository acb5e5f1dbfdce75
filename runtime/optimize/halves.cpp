#include "optimize/halves.h"

#include "optimize/per_thread.h"
#include "optimize/setting.h"
#include "optimize/window.h"

#include <hpcm/optimize.h>

#include <array>
#include <cstring>
#include <memory>
#include <vector>

__thread int hpcm_half = 0;

namespace hpcm::optimize {
namespace {

bool isSame(const char *one, const char *other) {
  return one == other || std::strcmp(one, other) == 0;
}

/// Two files may spell the path of a header differently, and each have a copy of its function.
bool isSameKey(const char *one, const char *other) {
  const auto withoutFolder = [](const char *key) {
    const char *slash = std::strrchr(key, '/');
    return slash ? slash + 1 : key;
  };
  return one == other || isSame(withoutFolder(one), withoutFolder(other));
}

[[noreturn]] void failIn(const char *place, const char *problem) {
  fail(std::string("in ") + place + ", " + problem +
       "; if the code was edited after it was optimized, migrate it again, or run it with "
       "HPCM_OPTIMIZE=0");
}

/// The function that starts and finishes a call. Two files may each have one of the same name.
struct Caller {
  bool operator==(const Caller &other) const {
    return isSame(function, other.function) && isSameKey(file, other.file);
  }

  const char *file, *function;
};

/// What one call keeps between its halves. A copy never moves, since messages point into it.
class PausedCall {
public:
  void reset(Caller newCaller) {
    caller = newCaller;
    depth = deferDepth;
    variables.clear();
    large.clear();
    used = 0;
  }

  void save(const char *key, const void *variable, std::size_t bytes) {
    void *copy = allocate(bytes);
    variables.push_back({key, copy, bytes});
    moveVariable(variable, copy, bytes);
  }

  /// The outer function saved last and restores first.
  void restore(const char *key, void *variable, std::size_t bytes) {
    for (auto kept = variables.rbegin(); kept != variables.rend(); ++kept)
      if (kept->key && kept->bytes == bytes && isSameKey(kept->key, key)) {
        std::memcpy(variable, kept->copy, bytes);
        kept->key = nullptr;
        return;
      }
    failIn(key, "HPCM_KEEP names a variable that the first half did not keep");
  }

  Caller caller{};
  int depth = 0;

private:
  struct Variable {
    const char *key;
    void *copy;
    std::size_t bytes;
  };

  void *allocate(std::size_t bytes) {
    if (bytes > small.size() - used)
      return large.emplace_back(new std::byte[bytes]).get();
    constexpr std::size_t step = alignof(std::max_align_t);
    void *memory = small.data() + used;
    used += (bytes + step - 1) / step * step;
    return memory;
  }

  std::vector<Variable> variables;
  alignas(std::max_align_t) std::array<std::byte, 256> small{};
  std::size_t used = 0;
  std::vector<std::unique_ptr<std::byte[]>> large;
};

class Halves {
public:
  void beginFirst(Caller caller) {
    if (count == calls.size())
      calls.push_back(std::make_unique<PausedCall>());
    current = calls[count++].get();
    current->reset(caller);
  }

  /// A function's calls lie above those of its callers, and it finishes its oldest first.
  void beginSecond(Caller caller) {
    std::size_t oldest = count;
    while (oldest > 0 && calls[oldest - 1]->caller == caller)
      --oldest;
    if (oldest == count)
      failIn(caller.function, "HPCM_FINISH has no HPCM_START");
    current = calls[oldest].get();
    for (--count; oldest != count; ++oldest)
      calls[oldest].swap(calls[oldest + 1]);
  }

  /// The one whose half is running.
  PausedCall *current = nullptr;

private:
  /// The first `count` await their second halves, and the rest are spare.
  std::vector<std::unique_ptr<PausedCall>> calls;
  std::size_t count = 0;
};

Halves &halves() { return PerThread<Halves>::get(); }

int endFirstHalf() {
  if (--hpcm_half == 0)
    startAll();
  return 1;
}

} // namespace

void checkStillInFirstHalf() {
  if (const PausedCall &call = *halves().current; deferDepth < call.depth)
    failIn(call.caller.function, "a call under HPCM_START returned without a pause");
}

} // namespace hpcm::optimize

using namespace hpcm::optimize;

void hpcm_first_half(const char *file, const char *function) {
  if (!isOn())
    return;
  if (HPCM_Finishing())
    failIn(function, "HPCM_START comes before the pause of a second half");
  if (hpcm_half++ == 0)
    halves().beginFirst({file, function});
}

void hpcm_second_half(const char *file, const char *function) {
  if (!isOn())
    return;
  if (hpcm_half != 0)
    failIn(function, "HPCM_FINISH comes before the pause of another half");
  // HPCM_Complete has left that to a caller, if this code runs inside the caller's pair.
  finishAll();
  halves().beginSecond({file, function});
  hpcm_half = -1;
}

void hpcm_keep(const char *key, void *variable, size_t bytes) {
  if (HPCM_Starting())
    halves().current->save(key, variable, bytes);
  else if (HPCM_Finishing())
    halves().current->restore(key, variable, bytes);
}

int(HPCM_Starting)() { return HPCM_Starting(); }
int(HPCM_Finishing)() { return HPCM_Finishing(); }
int(HPCM_Pause_outer)() { return HPCM_Starting() ? endFirstHalf() : 0; }

int(HPCM_Pause)() {
  if (HPCM_Starting())
    return endFirstHalf();
  hpcm_half = 0;
  return 0;
}
