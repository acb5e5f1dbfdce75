// What the constructors of datatypes share.
#ifndef HPCM_COMM_API_DATATYPE_ENTRY_H
#define HPCM_COMM_API_DATATYPE_ENTRY_H

#include "comm/api/entry.h"

namespace hpcm::comm {

/// `describe(DatatypeBuilder &)` checks the arguments, lays out the new type and returns its
/// recipe.
template <class Describe>
int makeType(const char *function, HPCM_Datatype *handle, Describe describe) {
  return call(function, [&] {
    DatatypeBuilder builder;
    Datatype::Recipe recipe = describe(builder);
    const Ref<Datatype> type = builder.finish();
    type->recipe = std::move(recipe);
    required(handle, "newtype") = datatypes.add(type);
  });
}

/// The recipe of a type that is made of one other.
inline Datatype::Recipe recipeOf(int combiner, HPCM_Datatype oldtype,
                                 std::initializer_list<std::vector<int>> integers,
                                 std::vector<HPCM_Aint> addresses = {}) {
  Datatype::Recipe recipe{combiner, {}, std::move(addresses), {&datatypes[oldtype]}};
  for (const std::vector<int> &some : integers)
    recipe.integers.insert(recipe.integers.end(), some.begin(), some.end());
  return recipe;
}

template <class T>
std::vector<T> listOf(const T *items, int count, const char *name) {
  const auto all = array(items, count, name);
  return {all.begin(), all.end()};
}

} // namespace hpcm::comm

#endif
