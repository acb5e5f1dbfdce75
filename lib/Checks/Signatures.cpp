#include "Watchers.h"

namespace hpcm::simulation {

using enum Datatype::Kind;

std::optional<int64_t> bytesOf(const Signature &signature) {
  const std::optional<Datatype> type = findBasicDatatype(signature.type);
  // A packed message has a length of its own, and a pair has padding that is not sent.
  if (!type || !signature.count || type->kind == Pair || signature.type->legacy == "MPI_PACKED")
    return std::nullopt;
  return *signature.count * type->basicBytes;
}

bool haveDifferentTypes(const Signature &first, const Signature &second) {
  const std::optional<Datatype> a = findBasicDatatype(first.type),
                                b = findBasicDatatype(second.type);
  if (!a || !b || first.count == 0 || second.count == 0)
    return false;
  auto either = [&](Datatype::Kind kind) { return a->kind == kind || b->kind == kind; };
  if (either(Bytes) || either(Pair) || either(Complex))
    return false;
  // Old programs use `MPI_CHAR` for bytes.
  if (either(Character) && a->basicBytes != b->basicBytes)
    return bytesOf(first) && bytesOf(second) && bytesOf(first) != bytesOf(second) &&
           first.count == second.count;
  return a->basicBytes != b->basicBytes || (a->kind == Floating) != (b->kind == Floating);
}

bool differ(const Signature &first, const Signature &second) {
  return haveDifferentTypes(first, second) ||
         (bytesOf(first) && bytesOf(second) && bytesOf(first) != bytesOf(second));
}

} // namespace hpcm::simulation
