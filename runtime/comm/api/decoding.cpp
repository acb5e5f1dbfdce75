// How a datatype was made, and the sizes that may not fit an int.
#include "comm/api/entry.h"

#include <algorithm>

using namespace hpcm::comm;

namespace {

template <class T>
T *roomFor(std::size_t count, T *out, int capacity, const char *name) {
  if (std::cmp_less(capacity, count))
    fail(HPCM_ERR_ARG, "the datatype has %zu %s, and there is room for %d", count, name, capacity);
  return array(out, static_cast<int>(count), name).data();
}

int giveBounds(const char *function, HPCM_Datatype type, Bounds Datatype::*which, HPCM_Count *lower,
               HPCM_Count *extent) {
  return call(function, [&] {
    const Bounds bounds = datatypes[type].*which;
    required(lower, "lb") = bounds.lower;
    required(extent, "extent") = bounds.upper - bounds.lower;
  });
}

} // namespace

int HPCM_Type_get_envelope(HPCM_Datatype datatype, int *num_integers, int *num_addresses,
                           int *num_datatypes, int *combiner) {
  return call(__func__, [&] {
    const Datatype::Recipe &recipe = datatypes[datatype].recipe;
    required(num_integers, "num_integers") = static_cast<int>(recipe.integers.size());
    required(num_addresses, "num_addresses") = static_cast<int>(recipe.addresses.size());
    required(num_datatypes, "num_datatypes") = static_cast<int>(recipe.types.size());
    required(combiner, "combiner") = recipe.combiner;
  });
}

int HPCM_Type_get_contents(HPCM_Datatype datatype, int max_integers, int max_addresses,
                           int max_datatypes, int integers[], HPCM_Aint addresses[],
                           HPCM_Datatype types[]) {
  return call(__func__, [&] {
    const Datatype::Recipe &recipe = datatypes[datatype].recipe;
    if (recipe.combiner == HPCM_COMBINER_NAMED)
      fail(HPCM_ERR_TYPE, "a predefined datatype has no contents");
    std::ranges::copy(recipe.integers,
                      roomFor(recipe.integers.size(), integers, max_integers, "integers"));
    std::ranges::copy(recipe.addresses,
                      roomFor(recipe.addresses.size(), addresses, max_addresses, "addresses"));
    HPCM_Datatype *next = roomFor(recipe.types.size(), types, max_datatypes, "datatypes");
    for (const Ref<const Datatype> &type : recipe.types)
      *next++ = handleFor(*type);
  });
}

int HPCM_Type_size_x(HPCM_Datatype datatype, HPCM_Count *size) {
  return call(__func__,
              [&] { required(size, "size") = static_cast<HPCM_Count>(datatypes[datatype].size); });
}

int HPCM_Type_get_extent_x(HPCM_Datatype datatype, HPCM_Count *lb, HPCM_Count *extent) {
  return giveBounds(__func__, datatype, &Datatype::bounds, lb, extent);
}

int HPCM_Type_get_true_extent_x(HPCM_Datatype datatype, HPCM_Count *true_lb,
                                HPCM_Count *true_extent) {
  return giveBounds(__func__, datatype, &Datatype::trueBounds, true_lb, true_extent);
}

int HPCM_Get_elements_x(const HPCM_Status *status, HPCM_Datatype datatype, HPCM_Count *count) {
  return call(__func__, [&] {
    const auto found = datatypes[datatype].elementsIn(required(status, "status").hpcm_bytes);
    required(count, "count") = found ? static_cast<HPCM_Count>(*found) : HPCM_UNDEFINED;
  });
}
