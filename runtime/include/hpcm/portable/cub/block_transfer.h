// CUB's loads, stores and exchanges. Thread t of T holds items t * N + i when they are blocked, and
// items i * T + t when they are striped.
#ifndef HPCM_PORTABLE_CUB_BLOCK_TRANSFER_H
#define HPCM_PORTABLE_CUB_BLOCK_TRANSFER_H

#include <hpcm/portable/cub/block.h>
#include <limits.h>

namespace cub {

enum BlockLoadAlgorithm {
  BLOCK_LOAD_DIRECT,
  BLOCK_LOAD_STRIPED,
  BLOCK_LOAD_VECTORIZE,
  BLOCK_LOAD_TRANSPOSE,
  BLOCK_LOAD_WARP_TRANSPOSE,
  BLOCK_LOAD_WARP_TRANSPOSE_TIMESLICED
};
enum BlockStoreAlgorithm {
  BLOCK_STORE_DIRECT,
  BLOCK_STORE_STRIPED,
  BLOCK_STORE_VECTORIZE,
  BLOCK_STORE_TRANSPOSE,
  BLOCK_STORE_WARP_TRANSPOSE,
  BLOCK_STORE_WARP_TRANSPOSE_TIMESLICED
};

namespace detail {

// Where a thread's items lie among those of its block.
struct Arrangement {
  int first, step;
  __device__ int operator[](int item) const { return first + item * step; }
};

template <class Input, class T, int Count, class... Fallback>
__device__ void load(Arrangement places, Input input, T (&items)[Count], int valid = INT_MAX,
                     Fallback... fallback) {
  for (int item = 0; item < Count; ++item) {
    if (places[item] < valid)
      items[item] = input[places[item]];
    else
      (void)std::initializer_list<int>{(items[item] = fallback, 0)...};
  }
}

template <class Output, class T, int Count>
__device__ void store(Arrangement places, Output output, T (&items)[Count], int valid = INT_MAX) {
  for (int item = 0; item < Count; ++item)
    if (places[item] < valid)
      output[places[item]] = items[item];
}

} // namespace detail

template <class Input, class T, int Count, class... Guard>
__device__ void LoadDirectBlocked(int rank, Input input, T (&items)[Count], Guard... guard) {
  detail::load({rank * Count, 1}, input, items, guard...);
}
template <int Threads, class Input, class T, int Count, class... Guard>
__device__ void LoadDirectStriped(int rank, Input input, T (&items)[Count], Guard... guard) {
  detail::load({rank, Threads}, input, items, guard...);
}
template <class Output, class T, int Count, class... Guard>
__device__ void StoreDirectBlocked(int rank, Output output, T (&items)[Count], Guard... guard) {
  detail::store({rank * Count, 1}, output, items, guard...);
}
template <int Threads, class Output, class T, int Count, class... Guard>
__device__ void StoreDirectStriped(int rank, Output output, T (&items)[Count], Guard... guard) {
  detail::store({rank, Threads}, output, items, guard...);
}

// The other algorithms only change the pattern of accesses, so none needs a barrier.
template <class T, int X, int Count, BlockLoadAlgorithm Algorithm = BLOCK_LOAD_DIRECT, int Y = 1,
          int Z = 1, int = 0>
struct BlockLoad {
  struct TempStorage {};
  __device__ BlockLoad() {}
  __device__ BlockLoad(TempStorage &) {}

  template <class Input, class... Guard>
  __device__ void Load(Input input, T (&items)[Count], Guard... guard) {
    const int rank = int(hpcm::portable::threadRank());
    if (Algorithm == BLOCK_LOAD_STRIPED)
      LoadDirectStriped<X * Y * Z>(rank, input, items, guard...);
    else
      LoadDirectBlocked(rank, input, items, guard...);
  }
};

template <class T, int X, int Count, BlockStoreAlgorithm Algorithm = BLOCK_STORE_DIRECT, int Y = 1,
          int Z = 1, int = 0>
struct BlockStore {
  struct TempStorage {};
  __device__ BlockStore() {}
  __device__ BlockStore(TempStorage &) {}

  template <class Output>
  __device__ void Store(Output output, T (&items)[Count], int valid = INT_MAX) {
    const int rank = int(hpcm::portable::threadRank());
    if (Algorithm == BLOCK_STORE_STRIPED)
      StoreDirectStriped<X * Y * Z>(rank, output, items, valid);
    else
      StoreDirectBlocked(rank, output, items, valid);
  }
};

template <class T, int X, int Count, bool = false, int Y = 1, int Z = 1, int = 0>
class BlockExchange : public detail::BlockPrimitive<BlockExchange<T, X * Y * Z, Count>,
                                                    detail::Items<T, X * Y * Z * Count>> {
public:
  using BlockExchange::BlockPrimitive::BlockPrimitive;

#define HPCM_EXCHANGE(name, from, to)                                                              \
  template <class Out>                                                                             \
  __device__ void name(const T(&input)[Count], Out(&output)[Count]) {                              \
    exchange(input, from(), output, to());                                                         \
  }                                                                                                \
  __device__ void name(T(&items)[Count]) { name(items, items); }
  HPCM_EXCHANGE(StripedToBlocked, striped, blocked)
  HPCM_EXCHANGE(BlockedToStriped, blocked, striped)
  HPCM_EXCHANGE(WarpStripedToBlocked, warpStriped, blocked)
  HPCM_EXCHANGE(BlockedToWarpStriped, blocked, warpStriped)
#undef HPCM_EXCHANGE

#define HPCM_SCATTER(name, to)                                                                     \
  template <class Out, class Rank>                                                                 \
  __device__ void name(const T(&input)[Count], Out(&output)[Count], Rank(&ranks)[Count]) {         \
    exchange(input, ranks, output, to());                                                          \
  }                                                                                                \
  template <class Rank>                                                                            \
  __device__ void name(T(&items)[Count], Rank(&ranks)[Count]) {                                    \
    name(items, items, ranks);                                                                     \
  }
  HPCM_SCATTER(ScatterToBlocked, blocked)
  HPCM_SCATTER(ScatterToStriped, striped)
#undef HPCM_SCATTER

private:
  __device__ detail::Arrangement blocked() const { return {this->rank * Count, 1}; }
  __device__ detail::Arrangement striped() const { return {this->rank, X * Y * Z}; }
  __device__ detail::Arrangement warpStriped() const {
    return {this->rank / 32 * 32 * Count + this->rank % 32, X * Y * Z < 32 ? X * Y * Z : 32};
  }

  template <class Places, class Out>
  __device__ void exchange(const T (&input)[Count], const Places &from, Out (&output)[Count],
                           detail::Arrangement to) {
    for (int item = 0; item < Count; ++item)
      this->shared.items[from[item]] = input[item];
    __syncthreads();
    detail::load(to, this->shared.items, output);
  }
};

} // namespace cub

#endif
