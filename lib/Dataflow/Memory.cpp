#include "Memory.h"

using namespace mlir;

namespace hpcm::dataflow {

Sum Memory::newNumber(Time since) {
  trace.births.push_back(since);
  return Sum::of(trace.births.size() - 1);
}

Root &Memory::newRoot(Root::Kind kind, Objects objects, StringRef name, Time since) {
  return trace.roots.emplace_back(Root{kind, std::move(objects), since, name});
}

void Memory::store(const Section &section, const Scope *scope, Type type,
                   std::optional<Known> value) {
  const Root *root = section.address.root;
  (root->isPrivate ? privateStores[root] : sharedStores)
      .push_back({tick(), section, scope, type, std::move(value)});
}

void Memory::forget(const Footprint *footprint) {
  forgotten.push_back({.time = tick(), .footprint = footprint});
}

bool Memory::mayWrite(const Footprint *footprint, const Address &address) const {
  const Root &root = *address.root;
  if (root.isPrivate)
    return footprint && footprint->writes.intersects(root.objects);
  if (!footprint || (footprint->traits & (isUnknown | joinsThreads)))
    return true;
  const bool isOtherField = !address.steps.empty() && address.offset == 0 &&
                            !footprint->fields.contains(address.steps.back().field);
  return trace.program.pointsTo.mayOverlap(root.objects, isOtherField ? footprint->looseWrites
                                                                      : footprint->writes);
}

const Memory::Store *Memory::lastStoreTo(const Section &section, const Scope *scope) const {
  // To stop early at any store is right, and only loses what is known.
  constexpr size_t farthest = 600;
  auto lastOf = [&](ArrayRef<Store> stores, Time after, auto mayHit) -> const Store * {
    for (auto [distance, store] : llvm::enumerate(llvm::reverse(stores))) {
      if (store.time < after)
        break;
      if (distance == farthest || mayHit(store))
        return &store;
    }
    return nullptr;
  };
  const Root *root = section.address.root;
  auto own = privateStores.find(root);
  const Store *last = root->isPrivate ? (own == privateStores.end() ? nullptr : &own->second.back())
                                      : lastOf(sharedStores, 0, [&](const Store &store) {
                                          return trace.overlap(store.section, store.scope, section,
                                                               scope, now + 1) != Overlap::none;
                                        });
  const Store *broad = lastOf(forgotten, last ? last->time : 0, [&](const Store &store) {
    return mayWrite(store.footprint, section.address);
  });
  return broad ? broad : last;
}

Known Memory::load(const Section &section, const Scope *scope, Type type,
                   llvm::function_ref<Known(Time)> make) {
  const Address &address = section.address;
  if (concurrent && !address.root->isPrivate &&
      trace.program.pointsTo.mayOverlap(address.root->objects, concurrent->writes))
    return make(tick());
  const Store *last = lastStoreTo(section, scope);
  if (last && last->value && last->type == type && last->section.address == address &&
      last->scope->contains(scope))
    return *last->value;
  const Time version = last ? last->time : 0;
  for (const Loaded &each : loaded[{address.root, version}])
    if (each.type == type && each.address == address)
      return each.value;
  Known value = make(std::max(version, std::min(trace.ageOf(address), now)));
  loaded[{address.root, version}].push_back({address, type, value});
  return value;
}

} // namespace hpcm::dataflow
