#include "hpcm/Simulation/Guards.h"

namespace hpcm::simulation {

Guard *Guards::open(Condition condition, Identity site, bool isLoop) {
  const Identity step = mix(site, condition.outcome);
  assumed.try_emplace(condition.identity, condition.outcome);
  return innermost =
             &all.emplace_back(Guard{innermost, tick(), condition, mix(innermost->route, step),
                                     mix(innermost->identity, step, condition.identity), isLoop});
}

void Guards::closeTo(const Guard *guard) {
  for (; innermost != guard; innermost = const_cast<Guard *>(innermost->parent)) {
    innermost->isOpen = false;
    assumed.erase(innermost->condition.identity);
  }
}

std::optional<bool> Guards::decide(Condition condition) const {
  auto found = assumed.find(condition.identity);
  return found == assumed.end() ? std::nullopt : std::optional(found->second == condition.outcome);
}

Truth Guards::holds(const Guard *guard) const {
  Truth truth = Truth::Yes;
  for (; !guard->isOpen; guard = guard->parent) {
    const std::optional<bool> decided = decide(guard->condition);
    if (guard->hasLeft || decided == false)
      return Truth::No;
    if (!decided && !guard->isForced)
      truth = Truth::Maybe;
  }
  return truth;
}

bool Guards::hasBranchedSince(Time time) const {
  for (const Guard *guard = innermost; guard->opened > time; guard = guard->parent)
    if (!guard->isLoop)
      return true;
  return false;
}

} // namespace hpcm::simulation
