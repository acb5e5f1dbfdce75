// Datatypes for a part of an array of several dimensions.
#include "comm/api/datatype_entry.h"

using namespace hpcm::comm;

namespace {

/// From the one that varies fastest.
std::vector<int> axesInOrder(int dimensions, int order) {
  if (dimensions < 1)
    fail(HPCM_ERR_DIMS, "an array cannot have %d dimensions", dimensions);
  if (order != HPCM_ORDER_C && order != HPCM_ORDER_FORTRAN)
    fail(HPCM_ERR_ARG, "%d is no array order", order);
  std::vector<int> axes(dimensions);
  for (int step = 0; step < dimensions; ++step)
    axes[step] = order == HPCM_ORDER_C ? dimensions - 1 - step : step;
  return axes;
}

/// How many elements of an axis go to a process at a time.
long blockLength(int size, int distribution, int argument, int processes) {
  if (distribution == HPCM_DISTRIBUTE_NONE)
    return size;
  if (distribution != HPCM_DISTRIBUTE_BLOCK && distribution != HPCM_DISTRIBUTE_CYCLIC)
    fail(HPCM_ERR_ARG, "%d is no distribution", distribution);
  const long least = distribution == HPCM_DISTRIBUTE_BLOCK ? (size - 1) / processes + 1 : 1;
  if (argument != HPCM_DISTRIBUTE_DFLT_DARG && argument < least)
    fail(HPCM_ERR_ARG, "blocks of %d cannot distribute %d elements over %d processes", argument,
         size, processes);
  return argument == HPCM_DISTRIBUTE_DFLT_DARG ? least : argument;
}

/// What one process holds of `size` elements that are dealt out in blocks.
Ref<Datatype> dealt(const Datatype &element, long size, long block, long processes, long place) {
  const long first = place * block;
  const long period = processes * block;
  const long whole = size >= first + block ? (size - first - block) / period + 1 : 0;
  const long rest = first + whole * period;
  DatatypeBuilder builder;
  if (whole > 0)
    builder.repeat(*DatatypeBuilder().append(element, block).finish(), whole,
                   first * element.extent(), period * element.extent());
  if (rest < size)
    builder.append(element, size - rest, rest * element.extent());
  return builder.resize(0, size * element.extent()).finish();
}

} // namespace

int HPCM_Type_create_subarray(int ndims, const int sizes[], const int subsizes[],
                              const int starts[], int order, HPCM_Datatype oldtype,
                              HPCM_Datatype *newtype) {
  return makeType(__func__, newtype, [&](DatatypeBuilder &builder) {
    const std::vector<int> axes = axesInOrder(ndims, order);
    Datatype::Recipe recipe = recipeOf(HPCM_COMBINER_SUBARRAY, oldtype,
                                       {{ndims},
                                        listOf(sizes, ndims, "sizes"),
                                        listOf(subsizes, ndims, "subsizes"),
                                        listOf(starts, ndims, "starts"),
                                        {order}});
    Ref<Datatype> inner(&datatypes[oldtype]);
    for (const int axis : axes) {
      if (sizes[axis] < 1 || subsizes[axis] < 0 || starts[axis] < 0 ||
          starts[axis] > sizes[axis] - subsizes[axis])
        fail(HPCM_ERR_ARG, "in dimension %d, %d elements from %d on do not fit in %d", axis,
             subsizes[axis], starts[axis], sizes[axis]);
      inner = DatatypeBuilder()
                  .append(*inner, subsizes[axis], starts[axis] * inner->extent())
                  .resize(0, sizes[axis] * inner->extent())
                  .finish();
    }
    builder.append(*inner, 1);
    return recipe;
  });
}

int HPCM_Type_create_darray(int size, int rank, int ndims, const int gsizes[], const int distribs[],
                            const int dargs[], const int psizes[], int order, HPCM_Datatype oldtype,
                            HPCM_Datatype *newtype) {
  return makeType(__func__, newtype, [&](DatatypeBuilder &builder) {
    const std::vector<int> axes = axesInOrder(ndims, order);
    Datatype::Recipe recipe = recipeOf(HPCM_COMBINER_DARRAY, oldtype,
                                       {{size, rank, ndims},
                                        listOf(gsizes, ndims, "gsizes"),
                                        listOf(distribs, ndims, "distribs"),
                                        listOf(dargs, ndims, "dargs"),
                                        listOf(psizes, ndims, "psizes"),
                                        {order}});
    if (rank < 0 || rank >= size)
      fail(HPCM_ERR_RANK, "there is no rank %d among %d", rank, size);
    // The grid of processes is row-major in either order.
    std::vector<int> place(ndims);
    int below = size;
    for (int axis = 0; axis < ndims; ++axis) {
      if (gsizes[axis] < 1 || psizes[axis] < 1 || below % psizes[axis] != 0 ||
          (axis == ndims - 1 && below != psizes[axis]))
        fail(HPCM_ERR_ARG, "the sizes must be positive, and the grid must have %d processes", size);
      below /= psizes[axis];
      place[axis] = rank / below % psizes[axis];
    }
    Ref<Datatype> inner(&datatypes[oldtype]);
    for (const int axis : axes)
      inner = dealt(*inner, gsizes[axis],
                    blockLength(gsizes[axis], distribs[axis], dargs[axis], psizes[axis]),
                    psizes[axis], place[axis]);
    builder.append(*inner, 1);
    return recipe;
  });
}
