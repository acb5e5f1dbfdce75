#include "checkpoint/user_hooks.h"

#include "checkpoint/heap.h"
#include "hpcm/checkpoint.h"

#include <map>
#include <utility>

namespace hpcm::checkpoint {
namespace {

struct Hook {
  int (*save)(void *);
  int (*restore)(void *);
  void *context;
};

struct HookKeeper final : Keeper {
  std::string_view name() const override { return "hooks"; }

  void save(Writer &section) override {
    section.number(hooks.size());
    for (const auto &[name, hook] : hooks) {
      std::string bytes;
      written = &bytes;
      const int status = run(hook.save, hook.context);
      written = nullptr;
      if (status != 0)
        throw Refusal("the hook '" + name + "' has failed to save");
      section.text(name);
      section.text(bytes);
    }
  }

  void check(Reader &section) override {
    for (std::size_t left = section.count(); left > 0; --left) {
      if (const std::string name = section.text(); !hooks.contains(name))
        throw Refusal("the set-up has not added the hook '" + name + "'");
      section.text();
    }
  }

  void restore(Reader &section) override {
    for (std::size_t left = section.count(); left > 0; --left) {
      const std::string name = section.text(), bytes = section.text();
      const Hook &hook = hooks.at(name);
      unread = bytes;
      const int status = run(hook.restore, hook.context);
      if (!std::exchange(unread, {}).empty() || status != 0)
        throw Refusal("the hook '" + name + "' has failed to restore all that it saved");
    }
  }

  static int run(int (*function)(void *), void *context) {
    const heap::Recorded guard;
    return function ? function(context) : 0;
  }

  std::map<std::string, Hook> hooks;
  std::string *written = nullptr;
  std::string_view unread;
};

HookKeeper &keeper() {
  static auto &instance = *new HookKeeper;
  return instance;
}

} // namespace

Keeper &hookKeeper() { return keeper(); }

} // namespace hpcm::checkpoint

using namespace hpcm::checkpoint;

// NOLINTBEGIN(readability-identifier-naming)
void hpcm_checkpoint_hook(const char *name, int (*save)(void *), int (*restore)(void *),
                          void *context) {
  const heap::Unrecorded guard;
  keeper().hooks[name ? name : ""] = {save, restore, context};
}

int hpcm_checkpoint_write(const void *data, size_t size) try {
  const heap::Unrecorded guard;
  if (!keeper().written)
    return 1;
  keeper().written->append(static_cast<const char *>(data), size);
  return 0;
} catch (const std::exception &) {
  return 1;
}

int hpcm_checkpoint_read(void *data, size_t size) {
  std::string_view &unread = keeper().unread;
  if (size > unread.size())
    return 1;
  unread.remove_prefix(unread.copy(static_cast<char *>(data), size));
  return 0;
}
// NOLINTEND(readability-identifier-naming)
