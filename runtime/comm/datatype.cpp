#include "comm/datatype.h"

#include <algorithm>

namespace hpcm::comm {

HandleTable<Datatype> datatypes(HandleKind::Datatype, HPCM_ERR_TYPE, "datatype");

namespace {

/// `a * b + c`, for sizes and offsets that must stay within an address.
std::ptrdiff_t scaled(std::size_t a, std::ptrdiff_t b, std::ptrdiff_t c) {
  std::ptrdiff_t result = 0;
  if (__builtin_mul_overflow(a, b, &result) || __builtin_add_overflow(result, c, &result))
    fail(HPCM_ERR_ARG, "the datatype is larger than memory");
  return result;
}

} // namespace

std::optional<std::size_t> Datatype::elementsIn(std::size_t bytes) const {
  if (size == 0)
    return bytes == 0 ? std::optional<std::size_t>(0) : std::nullopt;
  std::size_t found = bytes / size * elements;
  bytes %= size;
  for (const Part &part : parts) {
    if (bytes < part.count * part.type->size) {
      const auto rest = part.type->elementsIn(bytes);
      return rest ? std::optional(found + *rest) : std::nullopt;
    }
    bytes -= part.count * part.type->size;
    found += part.count * part.type->elements;
  }
  return bytes == 0 ? std::optional(found) : std::nullopt;
}

HPCM_Datatype handleFor(const Datatype &type) {
  if (datatypes.find(type.basis) == &type)
    return type.basis;
  const Ref<Datatype> copy(new Datatype(type));
  copy->attributes = {};
  return datatypes.add(copy);
}

std::size_t Datatype::sizeOfElements(std::size_t count) const {
  if (elements == 0)
    return 0;
  std::size_t bytes = count / elements * size;
  count %= elements;
  for (const Part &part : parts) {
    const std::size_t taken = std::min(count, part.count * part.type->elements);
    bytes += part.type->sizeOfElements(taken);
    count -= taken;
  }
  return bytes;
}

DatatypeBuilder &DatatypeBuilder::repeat(const Datatype &type, std::size_t count,
                                         std::ptrdiff_t offset, std::ptrdiff_t stride) {
  if (count == 0 || (type.size == 0 && !type.fixedLower && !type.fixedUpper))
    return *this;
  const std::ptrdiff_t last = scaled(count - 1, stride, offset);
  widen(type, {std::min(offset, last), std::max(offset, last)});
  if (type.size == 0)
    return *this;

  result->basis =
      result->size == 0 || result->basis == type.basis ? type.basis : HPCM_DATATYPE_NULL;
  result->size = scaled(count, type.size, result->size);
  result->elements += count * type.elements;
  result->alignment = std::max(result->alignment, type.alignment);
  if (!result->parts.empty() && result->parts.back().type == &type)
    result->parts.back().count += count;
  else
    result->parts.push_back({&type, count});

  const Run &first = type.runs.front();
  const std::ptrdiff_t period = static_cast<std::ptrdiff_t>(first.count) * first.stride;
  if (type.solid()) {
    push({offset + first.offset, first.length, count, stride});
  } else if (type.runs.size() == 1 && period == stride) {
    push({offset + first.offset, first.length, first.count * count, first.stride});
  } else {
    for (std::size_t copy = 0; copy < count; ++copy, offset += stride)
      for (const Run &run : type.runs)
        push({offset + run.offset, run.length, run.count, run.stride});
  }
  return *this;
}

void DatatypeBuilder::widen(const Datatype &type, Bounds shift) {
  Datatype &all = *result;
  // A fixed bound overrides any that merely follows from the data.
  const std::ptrdiff_t lower = type.bounds.lower + shift.lower;
  if (empty || (type.fixedLower && !all.fixedLower))
    all.bounds.lower = lower;
  else if (type.fixedLower == all.fixedLower)
    all.bounds.lower = std::min(all.bounds.lower, lower);
  const std::ptrdiff_t upper = type.bounds.upper + shift.upper;
  if (empty || (type.fixedUpper && !all.fixedUpper))
    all.bounds.upper = upper;
  else if (type.fixedUpper == all.fixedUpper)
    all.bounds.upper = std::max(all.bounds.upper, upper);
  all.fixedLower |= type.fixedLower;
  all.fixedUpper |= type.fixedUpper;
  empty = false;

  if (type.size == 0)
    return;
  const Bounds data{type.trueBounds.lower + shift.lower, type.trueBounds.upper + shift.upper};
  all.trueBounds = all.size == 0 ? data
                                 : Bounds{std::min(all.trueBounds.lower, data.lower),
                                          std::max(all.trueBounds.upper, data.upper)};
}

void DatatypeBuilder::push(Run run) {
  if (run.count == 1 || run.stride == static_cast<std::ptrdiff_t>(run.length))
    run = {run.offset, run.length * run.count};
  std::vector<Run> &runs = result->runs;
  if (!runs.empty() && runs.back().count == 1 && run.count == 1 &&
      runs.back().offset + static_cast<std::ptrdiff_t>(runs.back().length) == run.offset)
    runs.back().length += run.length;
  else
    runs.push_back(run);
}

DatatypeBuilder &DatatypeBuilder::pad() {
  const auto alignment = static_cast<std::ptrdiff_t>(result->alignment);
  if (!result->fixedUpper && result->extent() % alignment > 0)
    result->bounds.upper += alignment - result->extent() % alignment;
  return *this;
}

DatatypeBuilder &DatatypeBuilder::resize(std::ptrdiff_t lower, std::ptrdiff_t extent) {
  result->bounds = {lower, scaled(1, extent, lower)};
  result->fixedLower = result->fixedUpper = true;
  return *this;
}

} // namespace hpcm::comm
