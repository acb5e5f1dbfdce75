// The variables that the migrated code has shown: where all of the program's state starts.
#pragma once

#include "checkpoint/memory/plan.h"
#include "hpcm/checkpoint.h"

#include <mutex>

namespace hpcm::checkpoint::memory {

struct Root {
  const Variable *variable;
  std::byte *start;
  std::size_t size;
  bool isAutomatic = false;
  /// The host cannot read it itself.
  bool isRemote = false;
  /// Of a guard: how to destroy its variable at exit.
  void (*destroy)(void *) = nullptr;
};

/// Any thread may show a variable.
class Roots {
public:
  void addStatics(const hpcm_static *first, const hpcm_static *last);
  void beginCall(const Plan &plan, int site);
  /// Those that follow belong to the loop's own function.
  void beginLoop();
  void addObject(int root, int thread, void *object, std::size_t size);
  void addValue(int root, int thread, const void *value, std::size_t size);
  /// False if the loop has not shown it.
  bool giveValue(int root, int thread, void *value, std::size_t size);

  /// In an order that is the same in each run. Throws a Refusal if they do not fit the plan.
  std::vector<Root> list(const Plan &plan);

private:
  struct Shown {
    void *object;
    std::size_t size;
    /// Of a value.
    alignas(16) std::byte copy[32];
  };
  struct Frame {
    /// Null for the loop's.
    const CallSite *site;
    std::map<std::pair<int, int>, Shown> variables;
  };

  void leaveFramesAbove(int function);

  std::mutex mutex;
  std::vector<hpcm_static> statics;
  std::vector<const hpcm_static *> sections;
  bool lacksSection = false;
  std::deque<Frame> frames;
};

} // namespace hpcm::checkpoint::memory
