#include "comm/api/entry.h"
#include "comm/derivation.h"

#include <algorithm>

using namespace hpcm::comm;

namespace {

using Numbers = std::vector<int>;

const Cartesian &gridOf(HPCM_Comm comm) {
  const Topology &topology = communicators[comm].topology;
  if (topology.kind != HPCM_CART)
    fail(HPCM_ERR_TOPOLOGY, "the communicator has no Cartesian topology");
  return topology.grid;
}

int axesOf(const Cartesian &grid) { return static_cast<int>(grid.dimensions.size()); }

Numbers coordinatesOf(const Cartesian &grid, int rank) {
  Numbers coordinates(grid.dimensions.size());
  for (int axis = axesOf(grid); axis-- > 0; rank /= grid.dimensions[axis])
    coordinates[axis] = rank % grid.dimensions[axis];
  return coordinates;
}

/// HPCM_PROC_NULL beyond an edge that does not wrap.
int rankAt(const Cartesian &grid, std::span<const int> coordinates) {
  int rank = 0;
  for (int axis = 0; axis < axesOf(grid); ++axis) {
    const int length = grid.dimensions[axis];
    const int wrapped = (coordinates[axis] % length + length) % length;
    if (wrapped != coordinates[axis] && !grid.periodic[axis])
      return HPCM_PROC_NULL;
    rank = rank * length + wrapped;
  }
  return rank;
}

Cartesian checkedGrid(const Communicator &parent, int ndims, const int *dims, const int *periods) {
  if (ndims < 0)
    fail(HPCM_ERR_DIMS, "the number of dimensions, %d, is negative", ndims);
  Cartesian grid;
  long nodes = 1;
  for (const int length : array(dims, ndims, "dims")) {
    if (length < 1)
      fail(HPCM_ERR_DIMS, "a dimension has the length %d", length);
    nodes *= length;
    if (nodes > parent.size())
      fail(HPCM_ERR_ARG, "the grid needs more than the communicator's %d ranks", parent.size());
    grid.dimensions.push_back(length);
  }
  for (const int periodic : array(periods, ndims, "periods"))
    grid.periodic.push_back(periodic != 0);
  return grid;
}

bool isInside(const Cartesian &grid, int rank) {
  for (const int length : grid.dimensions)
    rank /= length;
  return rank == 0;
}

void adopt(Communicator &comm, Cartesian grid) {
  Numbers adjacent;
  for (int axis = 0; axis < axesOf(grid); ++axis) {
    for (const int step : {-1, 1}) {
      Numbers place = coordinatesOf(grid, comm.rank);
      place[axis] += step;
      adjacent.push_back(rankAt(grid, place));
    }
  }
  comm.topology = {.kind = HPCM_CART, .grid = std::move(grid), .neighbours = {adjacent, adjacent}};
}

void give(const Numbers &numbers, int *out, int capacity, const char *name) {
  if (capacity < std::ssize(numbers))
    fail(HPCM_ERR_ARG, "the grid has %zu dimensions, and maxdims is %d", numbers.size(), capacity);
  std::ranges::copy(numbers, array(out, static_cast<int>(numbers.size()), name).begin());
}

/// Searches the ways of writing a number as a falling product, for the one with the least spread.
class Factoring {
public:
  Factoring(int number, std::size_t factors) : trial(factors) {
    for (int divisor = 1; divisor <= number / divisor; ++divisor)
      if (number % divisor == 0)
        divisors.insert(divisors.end(), {divisor, number / divisor});
    std::ranges::sort(divisors);
    divisors.erase(std::unique(divisors.begin(), divisors.end()), divisors.end());
    search(0, number, number);
  }

  Numbers best;

private:
  /// Of two with the same spread, the one with the longer shortest side has less surface.
  static std::pair<int, int> imbalance(const Numbers &factors) {
    return {factors.front() - factors.back(), -factors.back()};
  }

  void search(std::size_t position, int rest, int ceiling) {
    if (rest == 1) {
      std::fill(trial.begin() + static_cast<std::ptrdiff_t>(position), trial.end(), 1);
      if (best.empty() || imbalance(trial) < imbalance(best))
        best = trial;
      return;
    }
    if (position == trial.size())
      return;
    for (const int factor : divisors) {
      if (factor == 1 || factor > ceiling || rest % factor != 0)
        continue;
      trial[position] = factor;
      if (best.empty() || trial.front() - factor <= best.front() - best.back())
        search(position + 1, rest / factor, factor);
    }
  }

  Numbers divisors;
  Numbers trial;
};

} // namespace

int HPCM_Dims_create(int nnodes, int ndims, int dims[]) {
  return call(__func__, [&] {
    if (nnodes < 1 || ndims < 0)
      fail(HPCM_ERR_DIMS, "%d nodes cannot fill %d dimensions", nnodes, ndims);
    const auto lengths = array(dims, ndims, "dims");
    const auto open = std::ranges::count(lengths, 0);
    int rest = nnodes;
    for (const int length : lengths) {
      if (length < 0 || (length > 0 && rest % length != 0))
        fail(HPCM_ERR_DIMS, "the given dimensions do not divide %d nodes", nnodes);
      rest /= std::max(length, 1);
    }
    if (open == 0 && rest != 1)
      fail(HPCM_ERR_DIMS, "the given dimensions do not hold %d nodes", nnodes);
    const Factoring factoring(rest, open);
    auto factor = factoring.best.begin();
    for (int &length : lengths)
      if (length == 0)
        length = *factor++;
  });
}

int HPCM_Cart_create(HPCM_Comm comm_old, int ndims, const int dims[], const int periods[], int,
                     HPCM_Comm *comm_cart) {
  return call(__func__, comm_old, [&] {
    Communicator &parent = intracommunicator(comm_old);
    HPCM_Comm &handle = required(comm_cart, "comm_cart");
    Cartesian grid = checkedGrid(parent, ndims, dims, periods);
    const Ref<Communicator> created =
        split(parent, isInside(grid, parent.rank) ? 0 : HPCM_UNDEFINED, 0);
    if (created)
      adopt(*created, std::move(grid));
    handle = publish(created);
  });
}

int HPCM_Cart_sub(HPCM_Comm comm, const int remain_dims[], HPCM_Comm *newcomm) {
  return call(__func__, comm, [&] {
    const Cartesian &grid = gridOf(comm);
    HPCM_Comm &handle = required(newcomm, "newcomm");
    const auto remains = array(remain_dims, axesOf(grid), "remain_dims");
    Numbers corner = coordinatesOf(grid, communicators[comm].rank);
    Cartesian slice;
    for (int axis = 0; axis < axesOf(grid); ++axis) {
      if (!remains[axis])
        continue;
      corner[axis] = 0;
      slice.dimensions.push_back(grid.dimensions[axis]);
      slice.periodic.push_back(grid.periodic[axis]);
    }
    const Ref<Communicator> created = split(communicators[comm], rankAt(grid, corner), 0);
    adopt(*created, std::move(slice));
    handle = publish(created);
  });
}

int HPCM_Cartdim_get(HPCM_Comm comm, int *ndims) {
  return call(__func__, comm, [&] { required(ndims, "ndims") = axesOf(gridOf(comm)); });
}

int HPCM_Cart_get(HPCM_Comm comm, int maxdims, int dims[], int periods[], int coords[]) {
  return call(__func__, comm, [&] {
    const Cartesian &grid = gridOf(comm);
    give(grid.dimensions, dims, maxdims, "dims");
    give(grid.periodic, periods, maxdims, "periods");
    give(coordinatesOf(grid, communicators[comm].rank), coords, maxdims, "coords");
  });
}

int HPCM_Cart_rank(HPCM_Comm comm, const int coords[], int *rank) {
  return call(__func__, comm, [&] {
    const Cartesian &grid = gridOf(comm);
    const int found = rankAt(grid, array(coords, axesOf(grid), "coords"));
    if (found == HPCM_PROC_NULL)
      fail(HPCM_ERR_ARG, "a coordinate lies outside a dimension that is not periodic");
    required(rank, "rank") = found;
  });
}

int HPCM_Cart_coords(HPCM_Comm comm, int rank, int maxdims, int coords[]) {
  return call(__func__, comm, [&] {
    const Cartesian &grid = gridOf(comm);
    if (rank < 0 || rank >= communicators[comm].size())
      fail(HPCM_ERR_RANK, "there is no rank %d in a grid of size %d", rank,
           communicators[comm].size());
    give(coordinatesOf(grid, rank), coords, maxdims, "coords");
  });
}

int HPCM_Cart_shift(HPCM_Comm comm, int direction, int disp, int *rank_source, int *rank_dest) {
  return call(__func__, comm, [&] {
    const Cartesian &grid = gridOf(comm);
    if (direction < 0 || direction >= axesOf(grid))
      fail(HPCM_ERR_ARG, "there is no direction %d in %d dimensions", direction, axesOf(grid));
    const int length = grid.dimensions[direction];
    const int steps = grid.periodic[direction] ? disp % length : std::clamp(disp, -length, length);
    Numbers place = coordinatesOf(grid, communicators[comm].rank);
    place[direction] -= steps;
    required(rank_source, "rank_source") = rankAt(grid, place);
    place[direction] += 2 * steps;
    required(rank_dest, "rank_dest") = rankAt(grid, place);
  });
}

int HPCM_Topo_test(HPCM_Comm comm, int *status) {
  return call(__func__, comm,
              [&] { required(status, "status") = communicators[comm].topology.kind; });
}

int HPCM_Cart_map(HPCM_Comm comm, int ndims, const int dims[], const int periods[], int *newrank) {
  return call(__func__, comm, [&] {
    const Communicator &parent = intracommunicator(comm);
    required(newrank, "newrank") = isInside(checkedGrid(parent, ndims, dims, periods), parent.rank)
                                       ? parent.rank
                                       : HPCM_UNDEFINED;
  });
}
