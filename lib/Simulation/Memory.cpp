#include "hpcm/Simulation/Memory.h"

#include "hpcm/Simulation/Outline.h"

#include "llvm/Support/SaveAndRestore.h"

namespace hpcm::simulation {
namespace {

using With = Overwrite::With;

constexpr size_t longestHistory = 6;

/// How many elements an object of `type` has; 0 if that is not known.
int64_t lengthOf(mlir::Type type) {
  auto array = mlir::dyn_cast<hpc::ArrayType>(type);
  return array ? int64_t(array.getSize()) * lengthOf(array.getElement()) : 1;
}

/// Makes room for what is written under `guard`, which hides all that was written within it.
template <typename History>
bool makeRoom(History &history, const Guard *guard) {
  while (!history.empty() && history.back().guard->opened >= guard->opened)
    history.pop_back();
  if (history.size() < longestHistory)
    return false;
  history.erase(history.begin());
  return true;
}

} // namespace

Memory::Memory(Guards &guards, mlir::MLIRContext &context, Identity salt)
    : salt(salt), guards(guards),
      exposed(&classes[classOfType(mlir::NoneType::get(&context)).getAsOpaquePointer()]) {}

void Memory::setType(Object &object, mlir::Type type) {
  if (!type || mlir::isa<mlir::NoneType>(type))
    return;
  object.element = elementOf(type);
  // Its methods and references to it are everywhere.
  object.isExposed |= mlir::isa<hpc::NamedType>(object.element);
  object.byType = &classes[classOfType(type).getAsOpaquePointer()];
}

bool Memory::accepts(Object &object, mlir::Type type) {
  if (!object.element)
    setType(object, type);
  type = elementOf(type);
  if (!object.element || object.element == type)
    return object.element == type;
  // A derived class is reached through its base, and a pointer is set through a `void **`.
  return object.element.getTypeID() == type.getTypeID() &&
         mlir::isa<hpc::NamedType, hpc::PointerType>(type);
}

Object &Memory::create(mlir::Operation *origin, Object::Space space, mlir::Type type, With contents,
                       mlir::Attribute aliasClass) {
  Object &object = objects.emplace_back();
  object.origin = origin;
  object.space = space;
  object.bytes = bytesOf(type);
  object.identity = mix(origin);
  // A global is made when it is first named, but has been there from the start.
  object.created = space == Object::Space::Static || isAtStart ? 0 : guards.tick();
  object.overwrites.push_back({object.created, guards.root(), contents, fresh()});
  if (aliasClass)
    object.byName = &classes[aliasClass.getAsOpaquePointer()];
  setType(object, type);
  return object;
}

Value Memory::resolve(const Value &pointer, mlir::Type type) {
  if (pointer.isAddress())
    return pointer;
  Object *&object = symbolic[pointer.identity()];
  if (!object) {
    object = &objects.emplace_back();
    object->identity = pointer.identity();
    object->isSymbolic = object->isExposed = true;
    object->overwrites.push_back({0, guards.root(), With::Unknown, salt});
    setType(*object, type);
  }
  Value address = Value::address(*object, guards.now());
  address.view = pointer.view;
  return address;
}

Value Memory::advance(const Value &pointer, mlir::Type type, const Value &count) {
  if (count.is(0))
    return pointer;
  Value address = resolve(pointer, type);
  const int64_t length = accepts(*address.object, type) ? lengthOf(type) : 0;
  if (address.hasIndex && count.isInteger() && length) {
    // No array is this long, and the index must not overflow.
    if (constexpr int64_t far = int64_t(1) << 40; count.number > -far / length &&
                                                  count.number < far / length &&
                                                  std::abs(address.number) < far) {
      address.number += count.number * length;
      return address;
    }
  }
  address.number = static_cast<int64_t>(mix(address.number, count.identity(), type) >> 1);
  address.hasIndex = false;
  return address;
}

Object &Memory::child(Object &parent, int64_t index, mlir::StringAttr name, mlir::Type type) {
  Object *&known = parent.children[{index, name}];
  if (known)
    return *known;
  Object &object = *(known = &objects.emplace_back());
  object.parent = &parent;
  object.origin = parent.origin;
  object.space = parent.space;
  object.created = parent.created;
  object.identity = mix(parent.identity, index, name);
  object.isSymbolic = parent.isSymbolic;
  if (name) {
    object.name = name;
    object.byName = &classes[name.getAsOpaquePointer()];
    object.isScalarField = !mlir::isa_and_nonnull<hpc::ArrayType>(type);
    // An array of one at the end of a struct stands for as many as were allocated.
    if (!object.isScalarField && lengthOf(type) > 1)
      object.bytes = bytesOf(type);
  }
  setType(object, type);
  return object;
}

Object &Memory::recordAt(const Value &address) {
  Object &record = child(*address.object, address.number, {}, address.object->element);
  record.isSymbolic |= !address.hasIndex;
  return record;
}

Value Memory::field(const Value &record, mlir::StringAttr name, mlir::Type type) {
  return Value::address(child(recordAt(record), 0, name, type), guards.now());
}

Memory::LastOverwrites Memory::lastOverwritesOf(const Object &object) const {
  LastOverwrites last{.certain = {.identity = salt}, .possible = {}};
  auto consider = [&](Overwrite &latest, const Overwrites &history) {
    for (const Overwrite &each : llvm::reverse(history)) {
      if (each.time < latest.time)
        return;
      const Truth truth = guards.holds(each.guard);
      if (truth == Truth::No)
        continue;
      latest = truth == Truth::Yes
                   ? each
                   : Overwrite{each.time, each.guard, With::Unknown, mix(salt, each.time)};
      return;
    }
  };
  for (const Object *part = &object; part; part = part->parent) {
    consider(last.certain, part->overwrites);
    if (part->byName)
      consider(last.certain, part->byName->ofAll);
    if (part->isExposed) {
      consider(last.possible, exposed->ofAll);
      if (part->byType)
        consider(last.possible, part->byType->ofAll);
    }
  }
  if (const AliasClass *own = object.byName ? object.byName : object.byType;
      object.isSymbolic && own)
    consider(last.certain, own->ofSome);
  if (object.space == Object::Space::Static)
    consider(last.possible, globals);
  return last;
}

Value Memory::load(const Value &address, mlir::Type type) {
  Object &object = *address.object;
  const auto [certain, possible] = lastOverwritesOf(object);
  const Overwrite &last = possible.time > certain.time ? possible : certain;
  const bool isAccepted = accepts(object, type);
  if (!address.hasIndex || !isAccepted) {
    const Identity contents =
        object.changed > last.time ? mix(salt, object.changed) : last.identity;
    return Value::unknown(mix(contents, object.identity, address.number, type));
  }

  llvm::SmallVector<const Object::Version *, longestHistory> versions;
  bool isSettled = false;
  if (auto cell = object.cells.find(address.number); cell != object.cells.end()) {
    for (const Object::Version &version : llvm::reverse(cell->second)) {
      const Truth truth = guards.holds(version.guard);
      if (truth == Truth::No)
        continue;
      if (version.time < (version.value.meaning == Value::Meaning::Plain ? last : certain).time)
        break;
      versions.push_back(&version);
      isSettled = truth == Truth::Yes;
      if (isSettled)
        break;
    }
  }
  Value value = Value::unknown(mix(last.identity, object.identity, address.number));
  if (isSettled || (last.with == With::Nothing && !versions.empty()))
    value = versions.pop_back_val()->value;
  else if (last.with == With::Zero && !type.isFloat())
    value = Value::integer(0, last.time);
  for (const Object::Version *version : llvm::reverse(versions))
    value = merge(version->guard->identity, version->value, value);
  return value;
}

Value Memory::merge(Identity condition, const Value &whenTrue, const Value &whenFalse) const {
  if (whenTrue.isSameAs(whenFalse))
    return whenTrue;
  expose(whenTrue);
  expose(whenFalse);
  const bool isOwn = whenTrue.isAddress() || whenFalse.isAddress();
  return Value::unknown(
      mix(condition, whenTrue.identity(), whenFalse.identity(), isOwn ? salt : 0));
}

void Memory::atStart(llvm::function_ref<void()> write) {
  const llvm::SaveAndRestore during(isAtStart, true);
  write();
}

std::pair<Time, const Guard *> Memory::stamp() {
  if (isAtStart)
    return {0, guards.root()};
  return {guards.tick(), guards.current()};
}

void Memory::record(Overwrites &history, With with, Identity identity) {
  const auto [time, guard] = stamp();
  if (makeRoom(history, guard))
    history.front() = {history.front().time, guards.root(), With::Unknown, fresh()};
  history.push_back({time, guard, with, identity});
}

void Memory::noteAliases(Object &object) {
  if (isAtStart)
    return;
  AliasClass *own = object.byName ? object.byName : object.byType;
  if (object.isSymbolic)
    record((own ? own : exposed)->ofAll, With::Unknown, fresh());
  else if (own && (object.isExposed || object.parent))
    record(own->ofSome, With::Unknown, fresh());
  if (object.byName && object.isExposed && object.byType)
    record(object.byType->ofSome, With::Unknown, fresh());
}

void Memory::store(const Value &address, mlir::Type type, const Value &value) {
  Object &object = *address.object;
  expose(value);
  if (!accepts(object, type) || !address.hasIndex)
    return forget(object);
  noteAliases(object);
  auto &versions = object.cells[address.number];
  const auto [time, guard] = stamp();
  if (makeRoom(versions, guard))
    versions.front() = {versions.front().time, guards.root(), Value::unknown(fresh())};
  versions.push_back({object.changed = time, guard, value});
}

void Memory::overwrite(Object &object, With with, Identity identity) {
  noteAliases(object);
  record(object.overwrites, with, identity);
}

void Memory::copyContents(Object &to, Object &from, int64_t offset) {
  // A load or store may add to these maps.
  for (int64_t index : llvm::to_vector(from.cells.keys())) {
    Value source = Value::address(from, 0), target = Value::address(to, 0);
    source.number = index;
    target.number = index + offset;
    store(target, from.element, load(source, from.element));
  }
  for (auto [key, part] : llvm::to_vector(from.children)) {
    if (part->isSymbolic && !from.isSymbolic)
      continue;
    Object &copy = child(to, key.first + offset, mlir::cast_or_null<mlir::StringAttr>(key.second),
                         part->element);
    copy.bytes = part->bytes;
    copy.isScalarField = part->isScalarField;

    copyContents(copy, *part);
  }
}

void Memory::assignRecord(const Value &address, const Value &value) {
  Object &to = recordAt(address);
  if (!address.hasIndex)
    return forget(*address.object);
  if (value.is(0))
    return overwrite(to, With::Zero, fresh());
  if (!value.isAddress())
    return overwrite(to, With::Unknown, mix(value.identity(), salt));
  Object &from = recordAt(value);
  if (to.isWithin(from) || from.isWithin(to))
    return &to == &from ? void() : forget(to);
  forget(to);
  copyContents(to, from);
}

void Memory::assignArray(const Value &address, const Value &value) {
  Object &to = *address.object;
  // It may be one row of several.
  const bool isWhole =
      address.index() == 0 && (!value.isAddress() || value.object->bytes == to.bytes);
  if (isWhole && value.isAddress())
    overwrite(to, lastOverwritesOf(*value.object).certain.with, fresh());
  else if (!value.isAddress() && !value.is(0))
    forget(to);
  if (value.isAddress() && address.hasIndex && value.object != &to)
    copyContents(to, *value.object, address.number);
}

void Memory::forgetClass(mlir::Attribute aliasClass) {
  record(classes[aliasClass.getAsOpaquePointer()].ofAll, With::Unknown, fresh());
}

void Memory::forgetAllShared() {
  record(exposed->ofAll, With::Unknown, fresh());
  record(globals, With::Unknown, fresh());
}

} // namespace hpcm::simulation
