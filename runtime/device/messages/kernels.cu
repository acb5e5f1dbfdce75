// One source for the cpu, cuda and hip devices.
#include "device/messages/kernels.h"

#include <type_traits>

namespace hpcm::device {
namespace {

__device__ size_t firstItem() { return size_t(blockIdx.x) * blockDim.x + threadIdx.x; }
__device__ size_t allThreads() { return size_t(gridDim.x) * blockDim.x; }

template <class Word>
__global__ void pack(PackJob job) {
  for (size_t item = firstItem(); item < job.size / sizeof(Word); item += allThreads()) {
    const size_t position = job.skip + item * sizeof(Word);
    const size_t element = position / job.elementSize, within = position % job.elementSize;
    size_t low = 0;
    for (size_t high = job.runCount; high - low > 1;) {
      const size_t middle = (low + high) / 2;
      (job.runs[middle].position <= within ? low : high) = middle;
    }
    const DeviceRun run = job.runs[low];
    const size_t block = (within - run.position) / run.length;
    const ptrdiff_t offset = ptrdiff_t(element) * job.extent + run.offset +
                             ptrdiff_t(block) * run.stride +
                             ptrdiff_t((within - run.position) % run.length);
    Word &spread = *reinterpret_cast<Word *>(reinterpret_cast<size_t>(job.start) + offset);
    Word &packed = reinterpret_cast<Word *>(job.packed)[item];
    if (job.direction == Direction::pack)
      packed = spread;
    else
      spread = packed;
  }
}

// Each is one rounded operation, written as in comm/arithmetic.h, so the host gives the same bits.
template <class T>
__device__ T apply(Operator op, T a, T b) {
  if (op == Operator::max)
    return a > b ? a : b;
  if (op == Operator::min)
    return a < b ? a : b;
  if constexpr (std::is_floating_point_v<T>) {
    return op == Operator::sum ? a + b : a * b;
  } else {
    using Wide = std::make_unsigned_t<decltype(+a)>;
    switch (op) {
    case Operator::sum:
      return T(Wide(a) + Wide(b));
    case Operator::product:
      return T(Wide(a) * Wide(b));
    case Operator::both:
      return a != 0 && b != 0;
    case Operator::either:
      return a != 0 || b != 0;
    case Operator::justOne:
      return (a != 0) != (b != 0);
    case Operator::bitsInBoth:
      return T(a & b);
    case Operator::bitsInEither:
      return T(a | b);
    default:
      return T(a ^ b);
    }
  }
}

template <class T>
__global__ void combine(CombineJob job) {
  for (size_t item = firstItem(); item < job.count; item += allThreads())
    static_cast<T *>(job.out)[item] = apply(job.op, static_cast<const T *>(job.left)[item],
                                            static_cast<const T *>(job.right)[item]);
}

template <class Job>
hpcmError_t launch(void (*kernel)(Job), Job job, size_t items, hpcmStream_t stream) {
  constexpr size_t threads = 256, mostBlocks = 65535;
  const size_t blocks = items / threads < mostBlocks ? items / threads + 1 : mostBlocks;
  void *arguments[] = {&job};
  return hpcmLaunchKernel(kernel, dim3(unsigned(blocks)), dim3(threads), arguments, 0, stream);
}

hpcmError_t launchPack(PackJob job, hpcmStream_t stream) {
  void (*kernel)(PackJob) = pack<std::uint8_t>;
  if (job.word == 8)
    kernel = pack<std::uint64_t>;
  else if (job.word == 4)
    kernel = pack<std::uint32_t>;
  return launch(kernel, job, job.size / job.word, stream);
}

hpcmError_t launchCombine(CombineJob job, hpcmStream_t stream) {
  // In the order of Number.
  void (*const kernels[])(CombineJob) = {nullptr,
                                         combine<std::int8_t>,
                                         combine<std::uint8_t>,
                                         combine<std::int16_t>,
                                         combine<std::uint16_t>,
                                         combine<std::int32_t>,
                                         combine<std::uint32_t>,
                                         combine<std::int64_t>,
                                         combine<std::uint64_t>,
                                         combine<float>,
                                         combine<double>};
  return launch(kernels[int(job.number)], job, job.count, stream);
}

} // namespace
} // namespace hpcm::device

void hpcmFindMessageKernels(hpcm::device::MessageKernels *kernels) {
  *kernels = {hpcm::device::launchPack, hpcm::device::launchCombine};
}
