#include "comm/saved/objects.h"

#include "comm/process.h"

#include <link.h>

#include <span>

namespace hpcm::comm::saved {
namespace {

std::vector<Ref<ErrorHandler>> handlersOfSetUp;

void passTopology(Archive &archive, Topology &topology) {
  Neighbours &near = topology.neighbours;
  archive(topology.kind, topology.grid.dimensions, topology.grid.periodic, topology.graph.index,
          topology.graph.edges, near.sources, near.destinations, near.weighted, near.sourceWeights,
          near.destinationWeights);
}

void passMembers(Archive &archive, Ref<Communicator> &comm) {
  Ref<Group> group = comm ? comm->group : nullptr;
  passObject(archive, group);
  std::vector<std::uint32_t> contexts = comm ? comm->contexts : std::vector<std::uint32_t>();
  archive(contexts);
  if (archive.isReading()) {
    for (std::uint32_t &context : contexts)
      context |= resumedContexts;
    comm = new Communicator(group, contexts, &errorHandlers[HPCM_ERRORS_ARE_FATAL]);
  }
  archive(comm->rank, comm->handle);
  Archive::require(comm->rank >= 0 && comm->rank < std::ssize(contexts) &&
                   group->size() <= std::ssize(contexts));
}

/// Passes types, and those that they are made of, each once.
class TypePasser {
public:
  TypePasser(Archive &archive, bool isForMemory) : archive(archive), isForMemory(isForMemory) {}

  /// A predefined handle, the negated number of a type that has been passed, or 0 and a new one.
  void passReference(Ref<const Datatype> &type) {
    int code = 0;
    if (type && datatypes.find(type->basis) == type)
      code = type->basis;
    else if (const auto found = numbers.find(type.get()); found != numbers.end())
      code = -found->second;
    archive(code);
    if (code == 0) {
      // Only a new object is written to.
      Ref<Datatype> own = const_cast<Datatype *>(type.get());
      passFields(own);
      type = passed.emplace_back(own);
      numbers[own.get()] = static_cast<int>(passed.size());
    } else {
      Archive::require(code > 0 ? datatypes.find(code) != nullptr : code >= -std::ssize(passed));
      type = code > 0 ? datatypes.find(code) : passed[-code - 1];
    }
  }

  void passFields(Ref<Datatype> &made) {
    constexpr int deepest = 1000;
    Archive::require(++depth < deepest);
    if (!made)
      made = new Datatype;
    Datatype &type = *made;
    archive(type.size, type.elements, type.alignment, type.bounds.lower, type.bounds.upper,
            type.trueBounds.lower, type.trueBounds.upper, type.fixedLower, type.fixedUpper,
            type.basis, type.recipe.combiner, type.recipe.integers, type.recipe.addresses);
    archive.list(type.runs,
                 [&](Run &run) { archive(run.offset, run.length, run.count, run.stride); });
    archive.list(type.parts, [&](Datatype::Part &part) {
      passReference(part.type);
      archive(part.count);
    });
    archive.list(type.recipe.types, [&](Ref<const Datatype> &each) { passReference(each); });
    if (archive.pass(type.arithmetic != nullptr) && archive.isReading()) {
      Archive::require(datatypes.find(type.basis) != nullptr);
      type.arithmetic = datatypes[type.basis].arithmetic;
      type.number = datatypes[type.basis].number;
    }
    passState(archive, type);
    if (isForMemory && !archive.isReading() && mayHoldAddresses(type))
      throw Refusal("the loop keeps a datatype that it has made from displacements in bytes, which "
                    "may be addresses; make it before the loop, or free it in the same iteration");
    --depth;
  }

private:
  /// Nothing tells the distance between two members from that between two arrays.
  static bool mayHoldAddresses(const Datatype &type) {
    const int combiner = type.recipe.combiner;
    return hasGivenAddress && !type.recipe.addresses.empty() && combiner != HPCM_COMBINER_RESIZED;
  }

  Archive &archive;
  bool isForMemory;
  std::vector<Ref<const Datatype>> passed;
  std::map<const Datatype *, int> numbers;
  int depth = 0;
};

using Code = std::span<const unsigned char>;

std::vector<Code> loadedCode() {
  std::vector<Code> all;
  dl_iterate_phdr(
      [](dl_phdr_info *object, std::size_t, void *found) {
        for (const auto &segment : std::span(object->dlpi_phdr, object->dlpi_phnum))
          if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) && (segment.p_flags & PF_R))
            static_cast<std::vector<Code> *>(found)->emplace_back(
                reinterpret_cast<const unsigned char *>(object->dlpi_addr + segment.p_vaddr),
                segment.p_memsz);
        return 0;
      },
      &all);
  return all;
}

/// FNV-1a.
std::uint64_t hashOf(Code code) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : code)
    hash = (hash ^ byte) * 0x100000001b3;
  return hash;
}

/// As an offset in a segment of code, which is known by its size and its hash.
void passFunction(Archive &archive, HPCM_User_function *&function) {
  const auto startOf = [](Code code) { return reinterpret_cast<std::uintptr_t>(code.data()); };
  std::uint64_t size = 0, hash = 0, offset = 0;
  const std::vector<Code> all = loadedCode();
  for (const Code code : all)
    if (const auto distance = reinterpret_cast<std::uintptr_t>(function) - startOf(code);
        distance < code.size()) {
      size = code.size();
      hash = hashOf(code);
      offset = distance;
    }
  archive(size, hash, offset);
  for (const Code code : all)
    if (code.size() == size && offset < size && (function || hashOf(code) == hash)) {
      if (!function)
        function = reinterpret_cast<HPCM_User_function *>(startOf(code) + offset);
      return;
    }
  throw Refusal("the loop keeps a reduction operation that it has made, whose function can be "
                "found again only in the same executable");
}

} // namespace

void noteErrorHandlers() {
  handlersOfSetUp = errorHandlers.all();
  const auto add = [](const Communicator &comm) {
    if (std::ranges::count(handlersOfSetUp, comm.errorHandler) == 0)
      handlersOfSetUp.push_back(comm.errorHandler);
  };
  for (const Ref<Communicator> &comm : communicators.all())
    if (comm)
      add(*comm);
  for (const Ref<Window> &window : windows.all())
    if (window)
      add(*window->comm);
  for (const Ref<File> &file : files.all())
    if (file)
      add(*file->comm);
}

void passObject(Archive &archive, Ref<Group> &group) {
  const std::vector<int> members = archive.pass(group ? group->members() : std::vector<int>());
  for (const int member : members)
    Archive::require(member >= 0 && member < process().job.place.size);
  if (!group)
    group = new Group(members);
}

void passObject(Archive &archive, Ref<Communicator> &comm) {
  passMembers(archive, comm);
  passTopology(archive, comm->topology);
  if (archive.pass(comm->local != nullptr))
    passMembers(archive, comm->local);
}

void passObject(Archive &archive, Ref<Datatype> &type) {
  TypePasser(archive, true).passFields(type);
}

void passObject(Archive &archive, Ref<Op> &op) {
  if (!op)
    op = new Op;
  archive(op->commutative);
  passFunction(archive, op->function);
}

void passObject(Archive &, Ref<Info> &info) {
  if (!info)
    info = new Info;
}

void passObject(Archive &archive, Ref<File> &file) {
  if (!file)
    file = new File;
  passMembers(archive, file->comm);
  archive(file->path, file->mode);
}

void passState(Archive &archive, Communicator &comm) {
  const auto index = archive.pass(static_cast<std::size_t>(
      std::ranges::find(handlersOfSetUp, comm.errorHandler) - handlersOfSetUp.begin()));
  if (index >= handlersOfSetUp.size() || !handlersOfSetUp[index])
    throw Refusal("the loop has set an error handler that it has made; make it before the loop");
  comm.errorHandler = handlersOfSetUp[index];
  archive(comm.name);
}

void passState(Archive &archive, Datatype &type) { archive(type.committed, type.name); }

void passState(Archive &archive, Info &info) {
  archive.list(info.entries, [&](Info::Entry &entry) { archive(entry.key, entry.value); });
}

void passState(Archive &archive, Window &window) {
  passState(archive, *window.comm);
  archive(window.epochs.fenced);
}

void passState(Archive &archive, File &file) {
  passState(archive, *file.comm);
  archive(file.descriptor, file.pointer, file.ownSharedPointer(), file.atomic, file.warns,
          file.warnsOnNewFiles);
  if (file.begun)
    throw Refusal("a split collective on " + file.path + " has begun and not ended");
  if (!archive.pass(file.currentView.has_value())) {
    file.currentView.reset();
    return;
  }
  View &view = file.currentView ? *file.currentView : file.currentView.emplace();
  archive(view.displacement);
  if (archive.isReading())
    view.elementary = view.tile = nullptr;
  // Displacements in a view are in the file.
  TypePasser types(archive, false);
  types.passReference(view.elementary);
  types.passReference(view.tile);
}

} // namespace hpcm::comm::saved
