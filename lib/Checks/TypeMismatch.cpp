#include "Watchers.h"

namespace hpcm::simulation {
namespace {

using enum Datatype::Kind;

/// Bytes and records may hold anything, and so may what is sent as bytes.
bool disagree(mlir::Type element, const Datatype &type, const Value *reduction) {
  const std::optional<int64_t> bytes = bytesOf(element);
  if (!bytes || element.isInteger(8) || llvm::is_contained({Bytes, Character, Pair}, type.kind))
    return false;
  const bool isFloating = !element.isInteger() && !mlir::isa<hpc::PointerType>(element);
  if (type.kind == Complex)
    return !isFloating || *bytes * 2 != type.basicBytes;
  if (*bytes != type.basicBytes || isFloating != (type.kind == Floating))
    return true;
  // The sign matters only to an ordering. C's enumerations are unsigned, so only one way is sure.
  return element.isSignedInteger() && type.kind == Unsigned && reduction &&
         (reduction->isNamed("MPI_MIN") || reduction->isNamed("MPI_MAX"));
}

class TypeMismatch : public Watcher {
public:
  using Watcher::Watcher;

  void onCall(const Call &call) override {
    for (const Buffer &buffer : call.buffers) {
      const Value &address = buffer.address;
      if (buffer.isUsed != Truth::Yes || !buffer.datatype || !address.isAddress() ||
          !address.view || buffer.count.is(0) ||
          !disagree(address.view, *buffer.datatype, call.find(api::Role::Op)))
        continue;
      rank.report({"type-mismatch", call.site,
                   llvm::formatv("{0} is told that {1} holds {2}, but its elements are '{3}'",
                                 call.function->legacy, describe(*address.object),
                                 buffer.datatype->basic->legacy, spell(address.view)),
                   originOf(*address.object), rank.trust({address, buffer.datatypeHandle})});
      return;
    }
  }
};

} // namespace

std::unique_ptr<Watcher> watchTypeMismatch(Rank &rank) {
  return std::make_unique<TypeMismatch>(rank);
}

} // namespace hpcm::simulation
