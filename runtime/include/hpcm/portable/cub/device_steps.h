// What CUB's device-wide algorithms share: the temporary storage, and kernels in a stream.
#ifndef HPCM_PORTABLE_CUB_DEVICE_STEPS_H
#define HPCM_PORTABLE_CUB_DEVICE_STEPS_H

#include <hpcm/portable/chunks.h>
#include <hpcm/portable/cub/basics.h>

// The last parameters of each algorithm. The second asked older versions of CUB for a log.
#define HPCM_CUB_STREAM hpcmStream_t stream = nullptr, bool = false

namespace cub {
namespace detail {

using hpcm::portable::Chunks;

#ifdef HPCM_DEVICE_HIP
constexpr size_t fewestItems = 32;
#else
constexpr size_t fewestItems = 1024;
#endif

// An algorithm reserves all its storage, and then runs its steps. With no storage given, the steps
// only report how much was reserved. After an error they only return it.
class Steps {
public:
  Steps(void *storage, size_t &bytes, hpcmStream_t queue)
      : start(reinterpret_cast<size_t>(storage)), available(bytes), stream(queue) {}

  template <class T>
  T *reserve(size_t count) {
    const size_t place = (start + alignment - 1) / alignment * alignment + (needed - alignment);
    needed += (count * sizeof(T) + alignment - 1) / alignment * alignment;
    return reinterpret_cast<T *>(place);
  }

  bool onlyMeasures() const { return start == 0; }

  template <class Work>
  hpcmError_t run(size_t count, Work work) {
    if (onlyMeasures())
      available = needed;
    else if (available < needed)
      error = hpcmErrorInvalidValue;
    else if (error == hpcmSuccess)
      error = hpcm::portable::forEachIndex(stream, count, work);
    return error;
  }

  // As run, for a count that may be large.
  template <class Work>
  hpcmError_t runEach(size_t count, Work work, size_t fewest = 1) {
    const Chunks chunks(count, fewest);
    return run(chunks.count, [=](size_t chunk) mutable {
      for (size_t item = chunks.begin(chunk), end = chunks.end(chunk); item < end; ++item)
        work(item);
    });
  }

private:
  static constexpr size_t alignment = 256;
  size_t start, &available, needed = alignment;
  hpcmStream_t stream;
  hpcmError_t error = hpcmSuccess;
};

// Combines a range that is not empty.
template <class Total, class Input, class Combine>
__host__ __device__ Total foldRange(Input &input, size_t begin, size_t end, Combine &combine) {
  Total total = ValueOf<Input>(input[begin]);
  for (size_t item = begin + 1; item < end; ++item)
    total = combine(total, ValueOf<Input>(input[item]));
  return total;
}

} // namespace detail
} // namespace cub

#endif
