#include "comm/api/datatype_entry.h"

#include <climits>

using namespace hpcm::comm;

namespace {

/// `stride` is in bytes.
void layOutVector(DatatypeBuilder &builder, int count, int length, HPCM_Aint stride,
                  const Datatype &type) {
  const Ref<Datatype> block = DatatypeBuilder().append(type, checkedCount(length)).finish();
  builder.repeat(*block, checkedCount(count), 0, stride);
}

/// An int displacement counts elements, and an HPCM_Aint counts bytes. Without `lengths`, every
/// block has `length` elements.
template <class Displacement>
int makeIndexed(const char *function, int combiner, int count, std::optional<const int *> lengths,
                int length, const Displacement *displacements, HPCM_Datatype oldtype,
                HPCM_Datatype *handle) {
  return makeType(function, handle, [&](DatatypeBuilder &builder) {
    const Datatype &type = datatypes[oldtype];
    const std::vector<int> sizes =
        lengths ? listOf(*lengths, count, "the array of lengths") : std::vector{length};
    const std::vector<Displacement> places = listOf(displacements, count, "the displacements");
    const std::ptrdiff_t unit = std::is_same_v<Displacement, int> ? type.extent() : 1;
    for (int block = 0; block < count; ++block)
      builder.append(type, checkedCount(lengths ? sizes[block] : length), places[block] * unit);
    // NOLINTNEXTLINE(bugprone-branch-clone): only one arm is instantiated.
    if constexpr (std::is_same_v<Displacement, int>)
      return recipeOf(combiner, oldtype, {{count}, sizes, places});
    else
      return recipeOf(combiner, oldtype, {{count}, sizes}, places);
  });
}

int asSize(std::size_t size) { return size <= INT_MAX ? static_cast<int>(size) : HPCM_UNDEFINED; }

} // namespace

int HPCM_Type_contiguous(int count, HPCM_Datatype oldtype, HPCM_Datatype *newtype) {
  return makeType(__func__, newtype, [&](DatatypeBuilder &builder) {
    builder.append(datatypes[oldtype], checkedCount(count));
    return recipeOf(HPCM_COMBINER_CONTIGUOUS, oldtype, {{count}});
  });
}

int HPCM_Type_vector(int count, int blocklength, int stride, HPCM_Datatype oldtype,
                     HPCM_Datatype *newtype) {
  return makeType(__func__, newtype, [&](DatatypeBuilder &builder) {
    const Datatype &type = datatypes[oldtype];
    layOutVector(builder, count, blocklength, stride * type.extent(), type);
    return recipeOf(HPCM_COMBINER_VECTOR, oldtype, {{count, blocklength, stride}});
  });
}

int HPCM_Type_create_hvector(int count, int blocklength, HPCM_Aint stride, HPCM_Datatype oldtype,
                             HPCM_Datatype *newtype) {
  return makeType(__func__, newtype, [&](DatatypeBuilder &builder) {
    layOutVector(builder, count, blocklength, stride, datatypes[oldtype]);
    return recipeOf(HPCM_COMBINER_HVECTOR, oldtype, {{count, blocklength}}, {stride});
  });
}

int HPCM_Type_indexed(int count, const int lengths[], const int displacements[],
                      HPCM_Datatype oldtype, HPCM_Datatype *newtype) {
  return makeIndexed(__func__, HPCM_COMBINER_INDEXED, count, lengths, 0, displacements, oldtype,
                     newtype);
}

int HPCM_Type_create_hindexed(int count, const int lengths[], const HPCM_Aint displacements[],
                              HPCM_Datatype oldtype, HPCM_Datatype *newtype) {
  return makeIndexed(__func__, HPCM_COMBINER_HINDEXED, count, lengths, 0, displacements, oldtype,
                     newtype);
}

int HPCM_Type_create_indexed_block(int count, int blocklength, const int displacements[],
                                   HPCM_Datatype oldtype, HPCM_Datatype *newtype) {
  return makeIndexed(__func__, HPCM_COMBINER_INDEXED_BLOCK, count, std::nullopt, blocklength,
                     displacements, oldtype, newtype);
}

int HPCM_Type_create_hindexed_block(int count, int blocklength, const HPCM_Aint displacements[],
                                    HPCM_Datatype oldtype, HPCM_Datatype *newtype) {
  return makeIndexed(__func__, HPCM_COMBINER_HINDEXED_BLOCK, count, std::nullopt, blocklength,
                     displacements, oldtype, newtype);
}

int HPCM_Type_create_struct(int count, const int lengths[], const HPCM_Aint displacements[],
                            const HPCM_Datatype types[], HPCM_Datatype *newtype) {
  return makeType(__func__, newtype, [&](DatatypeBuilder &builder) {
    Datatype::Recipe recipe{HPCM_COMBINER_STRUCT, listOf(lengths, count, "the array of lengths"),
                            listOf(displacements, count, "the array of displacements")};
    recipe.integers.insert(recipe.integers.begin(), count);
    for (const HPCM_Datatype type : array(types, count, "the array of types"))
      recipe.types.emplace_back(&datatypes[type]);
    for (int field = 0; field < count; ++field)
      builder.append(*recipe.types[field], checkedCount(lengths[field]), displacements[field]);
    builder.pad();
    return recipe;
  });
}

int HPCM_Type_create_resized(HPCM_Datatype oldtype, HPCM_Aint lb, HPCM_Aint extent,
                             HPCM_Datatype *newtype) {
  return makeType(__func__, newtype, [&](DatatypeBuilder &builder) {
    builder.append(datatypes[oldtype], 1).resize(lb, extent);
    return recipeOf(HPCM_COMBINER_RESIZED, oldtype, {}, {lb, extent});
  });
}

int HPCM_Type_dup(HPCM_Datatype oldtype, HPCM_Datatype *newtype) {
  return call(__func__, [&] {
    const Ref<Datatype> copy(new Datatype(datatypes[oldtype]));
    required(newtype, "newtype") = HPCM_DATATYPE_NULL;
    copy->name.clear();
    copy->recipe = recipeOf(HPCM_COMBINER_DUP, oldtype, {});
    copy->attributes = datatypes[oldtype].attributes.duplicate(oldtype);
    *newtype = datatypes.add(copy);
  });
}

int HPCM_Type_commit(HPCM_Datatype *datatype) {
  return call(__func__, [&] { datatypes[required(datatype, "datatype")].committed = true; });
}

int HPCM_Type_free(HPCM_Datatype *datatype) {
  return call(__func__, [&] {
    const Ref<Datatype> freed(&datatypes[required(datatype, "datatype")]);
    if (!datatypes.isPredefined(*datatype))
      freed->attributes.clear(*datatype);
    datatypes.remove(*datatype);
  });
}

int HPCM_Type_size(HPCM_Datatype datatype, int *size) {
  return call(__func__, [&] { required(size, "size") = asSize(datatypes[datatype].size); });
}

int HPCM_Type_get_extent(HPCM_Datatype datatype, HPCM_Aint *lb, HPCM_Aint *extent) {
  return call(__func__, [&] {
    required(lb, "lb") = datatypes[datatype].bounds.lower;
    required(extent, "extent") = datatypes[datatype].extent();
  });
}

int HPCM_Type_get_true_extent(HPCM_Datatype datatype, HPCM_Aint *true_lb, HPCM_Aint *true_extent) {
  return call(__func__, [&] {
    const Bounds bounds = datatypes[datatype].trueBounds;
    required(true_lb, "true_lb") = bounds.lower;
    required(true_extent, "true_extent") = bounds.upper - bounds.lower;
  });
}

int HPCM_Type_set_name(HPCM_Datatype datatype, const char *type_name) {
  return call(__func__, [&] { datatypes[datatype].name = &required(type_name, "type_name"); });
}

int HPCM_Type_get_name(HPCM_Datatype datatype, char *type_name, int *resultlen) {
  return call(__func__, [&] {
    giveString(datatypes[datatype].name, HPCM_MAX_OBJECT_NAME, type_name, resultlen);
  });
}

int HPCM_Get_address(const void *location, HPCM_Aint *address) {
  return callAtAnyStage(__func__, HPCM_COMM_WORLD, [&] {
    required(address, "address") = reinterpret_cast<HPCM_Aint>(location);
    hasGivenAddress = true;
  });
}

HPCM_Aint HPCM_Aint_add(HPCM_Aint base, HPCM_Aint disp) { return base + disp; }

HPCM_Aint HPCM_Aint_diff(HPCM_Aint addr1, HPCM_Aint addr2) { return addr1 - addr2; }
