#include "checkpoint/memory/roots.h"

#include "checkpoint/memory/symbols.h"
#include "checkpoint/part.h"
#include "common/device_state.h"

#include <cstring>
#include <set>

namespace hpcm::checkpoint::memory {
namespace {

const Variable &variableFor(const Plan &plan, int root, std::size_t size) {
  if (root < 0 || std::size_t(root) >= plan.variables.size())
    throw Refusal("the program is built from the files of two migrations; migrate again");
  const Variable &variable = plan.variables[root];
  if (variable.type->size && size % variable.type->size)
    throw Refusal(variable.name + " has another size in this build than was analysed; migrate "
                                  "again with the flags of the build");
  return variable;
}

/// The C++ ABI keeps a byte that says whether the initializer has run.
void addGuard(const Variable &variable, const hpcm_static &entry, std::vector<Root> &roots) {
  static const Type byte = {.kind = Type::Kind::number, .size = 1, .isPlain = true};
  static const Variable guard = {&byte, varies, "the guard of a static variable"};
  const std::optional<Symbol> symbol = symbolAt(entry.object);
  if (!symbol)
    throw Refusal(variable.name + " can be saved only with the program's symbols; do not strip it");
  // The compiler drops the guard if it can do the initializer's work itself.
  if (void *found = addressOf({symbol->file, "_ZGV" + symbol->name.substr(2), 0}))
    roots.push_back({.variable = &guard,
                     .start = static_cast<std::byte *>(found),
                     .size = 1,
                     .destroy = entry.destroy});
}

void moveToDevice(Root &root) {
  if (!deviceState || !(root.variable->traits & onDevice))
    return;
  try {
    if (void *found = deviceState->addressOfSymbol(root.start); found && found != root.start) {
      root.start = static_cast<std::byte *>(found);
      root.isRemote = !deviceState->isOnHost();
    }
  } catch (const std::runtime_error &) {
    // It is one of the host's, in a CUDA file.
    return;
  }
}

} // namespace

void Roots::addStatics(const hpcm_static *first, const hpcm_static *last) {
  const std::scoped_lock lock(mutex);
  lacksSection |= first == last;
  // Each file of a library shows the whole library's section. The compiler may fill an entry late.
  if (first != last && isInModule(first, sizeof *first)) {
    if (std::ranges::count(sections, first) == 0)
      for (; first != last; ++first)
        sections.push_back(first);
  } else {
    statics.insert(statics.end(), first, last);
  }
}

void Roots::leaveFramesAbove(int function) {
  while (!frames.empty() &&
         (!frames.back().site || std::ranges::count(frames.back().site->callees, function) == 0))
    frames.pop_back();
}

void Roots::beginCall(const Plan &plan, int site) {
  const std::scoped_lock lock(mutex);
  const CallSite &call = plan.sites.at(site);
  leaveFramesAbove(call.caller);
  frames.push_back({&call, {}});
}

void Roots::beginLoop() {
  const std::scoped_lock lock(mutex);
  leaveFramesAbove(0);
  frames.push_back({nullptr, {}});
}

void Roots::addObject(int root, int thread, void *object, std::size_t size) {
  const std::scoped_lock lock(mutex);
  frames.back().variables[{root, thread}] = {object, size, {}};
}

void Roots::addValue(int root, int thread, const void *value, std::size_t size) {
  const std::scoped_lock lock(mutex);
  Shown &shown = frames.back().variables[{root, thread}];
  shown.object = shown.copy;
  shown.size = std::min(size, sizeof shown.copy);
  std::memcpy(shown.copy, value, shown.size);
}

bool Roots::giveValue(int root, int thread, void *value, std::size_t size) {
  const std::scoped_lock lock(mutex);
  const auto found = frames.back().variables.find({root, thread});
  if (found == frames.back().variables.end())
    return false;
  std::memcpy(value, found->second.copy, std::min(size, found->second.size));
  return true;
}

std::vector<Root> Roots::list(const Plan &plan) {
  const std::scoped_lock lock(mutex);
  if (lacksSection)
    throw Refusal(
        "the linker has dropped the list of global variables; link with no --gc-sections");
  std::vector<Root> roots;
  for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame)
    for (const auto &[key, shown] : frame->variables)
      roots.push_back({.variable = &variableFor(plan, key.first, shown.size),
                       .start = static_cast<std::byte *>(shown.object),
                       .size = shown.size,
                       .isAutomatic = true});

  std::multimap<int, hpcm_static> all;
  for (const hpcm_static &entry : statics)
    all.emplace(entry.root, entry);
  for (const hpcm_static *entry : sections)
    all.emplace(entry->root, *entry);
  std::set<const void *> seen;
  for (const auto &[root, entry] : all) {
    if (!entry.object || !seen.insert(entry.object).second)
      continue;
    const Variable &variable = variableFor(plan, root, entry.size);
    moveToDevice(roots.emplace_back(&variable, static_cast<std::byte *>(entry.object), entry.size));
    if (variable.traits & guarded)
      addGuard(variable, entry, roots);
  }
  return roots;
}

} // namespace hpcm::checkpoint::memory
