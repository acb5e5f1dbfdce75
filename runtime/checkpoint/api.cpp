// What migrated code calls.
#include "hpcm/checkpoint.h"

#include "checkpoint/heap.h"
#include "checkpoint/hidden.h"
#include "checkpoint/memory/section.h"
#include "checkpoint/progress.h"
#include "checkpoint/user_hooks.h"
#include "common/device_state.h"

#include <array>
#include <cstdio>
#include <memory>

namespace hpcm::checkpoint {
namespace {

using namespace memory;

struct MemoryKeeper final : Keeper {
  std::string_view name() const override { return "memory"; }

  void enter() override {
    baseline.reset();
    heap::endSetUp();
    clearsDeviceMemory = false;
    try {
      if (!heap::isRecording())
        throw Refusal("another library, such as a sanitizer, has replaced malloc");
      baseline.emplace(*plan, settledRoots());
    } catch (const std::runtime_error &error) {
      obstacle = error.what();
    }
  }
  void save(Writer &section) override { saveMemory(*plan, entered(), settledRoots(), section); }
  void check(Reader &section) override { checkMemory(entered(), section); }
  void restore(Reader &section) override { restoreMemory(entered(), section); }

  std::vector<Root> settledRoots() {
    if (deviceState)
      deviceState->finish();
    return roots.list(*plan);
  }

  const Baseline &entered() const {
    if (!baseline)
      throw Refusal(obstacle);
    return *baseline;
  }

  std::unique_ptr<Plan> plan;
  Roots roots;
  std::optional<Baseline> baseline;
  std::string obstacle;
};

MemoryKeeper &keeper() {
  static auto &instance = *new MemoryKeeper;
  return instance;
}

/// Within one iteration: the variables are shown, and after a restart they are given back.
enum class Phase { off, idle, showing, giving } phase = Phase::off;

[[gnu::noinline]] bool actOnShown() {
  const heap::Unrecorded guard;
  const std::array<Keeper *, 5> keepers = {&hookKeeper(), &keeper(), &libraryKeeper(),
                                           &fileKeeper(), &handleKeeper()};
  return act(keepers);
}

} // namespace
} // namespace hpcm::checkpoint

using namespace hpcm::checkpoint;

// NOLINTBEGIN(readability-identifier-naming)
void hpcm_checkpoint_plan(const char *const *lines) try {
  if (!isEnabled() || keeper().plan)
    return;
  const heap::Unrecorded guard;
  keeper().plan = std::make_unique<Plan>(lines);
  announce(keeper().plan->fingerprint);
  if (keeper().plan->roundsAddresses)
    heap::alignLargeBlocks();
  hpcm::clearsDeviceMemory = true;
  phase = Phase::idle;
} catch (const std::exception &error) {
  std::fprintf(stderr, "hpcm: error: %s\n", error.what());
  std::_Exit(1);
}

void hpcm_checkpoint_statics(const hpcm_static *first, const hpcm_static *last) {
  if (!isEnabled())
    return;
  const heap::Unrecorded guard;
  keeper().roots.addStatics(first, last);
}

void hpcm_checkpoint_call(int site) {
  if (phase == Phase::off)
    return;
  const heap::Unrecorded guard;
  keeper().roots.beginCall(*keeper().plan, site);
}

void hpcm_checkpoint_enter() {
  if (phase == Phase::off)
    return;
  const heap::Unrecorded guard;
  enterLoop();
}

int(hpcm_checkpoint_next)() {
  if (phase == Phase::idle && isDue()) {
    const heap::Unrecorded guard;
    keeper().roots.beginLoop();
    phase = Phase::showing;
  } else if (phase == Phase::showing) {
    phase = actOnShown() ? Phase::giving : Phase::idle;
  } else if (phase == Phase::giving) {
    phase = Phase::idle;
  }
  return phase > Phase::idle;
}

void hpcm_checkpoint_leave() {
  if (phase == Phase::off)
    return;
  const heap::Unrecorded guard;
  leaveLoop();
}

void hpcm_checkpoint_object(int root, int thread, void *object, size_t size) {
  if (phase == Phase::off || phase == Phase::giving)
    return;
  const heap::Unrecorded guard;
  keeper().roots.addObject(root, thread, object, size);
}

int hpcm_checkpoint_value(int root, int thread, void *value, size_t size) {
  if (phase == Phase::off)
    return 0;
  if (phase == Phase::giving)
    return keeper().roots.giveValue(root, thread, value, size);
  const heap::Unrecorded guard;
  keeper().roots.addValue(root, thread, value, size);
  return 0;
}
// NOLINTEND(readability-identifier-naming)
