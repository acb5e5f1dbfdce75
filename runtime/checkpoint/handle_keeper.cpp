// The section "handles", which the messaging library fills.
#include "checkpoint/hidden.h"
#include "common/handle_state.h"

namespace hpcm::checkpoint {
namespace {

class NoHandles final : public Keeper {
public:
  std::string_view name() const override { return "handles"; }
  void save(Writer &section) override { section.number(0); }
  void check(Reader &section) override {
    if (section.number() != 0)
      throw Refusal("it had called MPI_Init in the saved run");
  }
  void restore(Reader &) override {}
};

} // namespace

Keeper &handleKeeper() {
  static NoHandles none;
  return handleState ? *handleState : none;
}

} // namespace hpcm::checkpoint
