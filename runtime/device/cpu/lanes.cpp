// The rare paths of hpcm/cpu/lanes.h, blocks.h and exchanges.h, which no kernel needs a copy of.
#include "device/cpu/cores.h"
#include "device/shared/allocations.h"

#include <hpcm/cpu/exchanges.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>
#include <utility>

namespace hpcm::cpu {

void Lanes::fill(dim3 block) {
  using Field = unsigned short;
  size = 0;
  for (unsigned z = 0; z < block.z; ++z)
    for (unsigned y = 0; y < block.y; ++y, ++size)
      runs[size] = {Field(size * block.x), 0, Field(y), Field(z), Field(block.x)};
}

void Lanes::append(const Run &within, int first, int end) {
  using Field = unsigned short;
  if (first < end)
    runs[size++] = {Field(first), Field(within.x + first - within.first), within.y, within.z,
                    Field(end - first)};
}

Lanes::Lanes(const Lanes &all, const Lanes &some) {
  const Run *gap = some.begin();
  for (const Run &run : all) {
    int first = run.first;
    for (; gap != some.end() && gap->first < run.first + run.count; ++gap) {
      append(run, first, gap->first);
      first = gap->first + gap->count;
    }
    append(run, first, run.first + run.count);
  }
}

/// The first place from `at` on whose mark is, or is not, 0.
template <bool marked>
static int findMark(const int *marks, int at, int end) {
  constexpr int stride = 16;
  for (; at + stride <= end; at += stride) {
    int found = 0;
    for (int place = at; place < at + stride; ++place)
      found |= -int((marks[place] != 0) == marked);
    if (found != 0)
      break;
  }
  while (at < end && (marks[at] != 0) != marked)
    ++at;
  return at;
}

int Lanes::trim(const int *marks) {
  int trimmed = 0;
  for (int index = 0, count = std::exchange(size, 0); index < count; ++index) {
    const Run run = runs[index];
    int first = run.first, end = first + run.count;
    first = marks[first] != 0 ? findMark<false>(marks, first + 1, end) : first;
    if (first < end && marks[end - 1] != 0)
      end = end - first > 2 && marks[end - 2] == 0 ? end - 1 : findMark<true>(marks, first, end);
    // The marks in the middle of a run are not for this to deal with.
    if (findMark<false>(marks, end, run.first + run.count) != run.first + run.count)
      end = run.first + run.count;
    trimmed += run.count - (end - first);
    append(run, first, end);
  }
  return trimmed;
}

void Lanes::keepUnmarked(const int *marks) {
  const Lanes before(*this);
  size = 0;
  for (const Run &run : before) {
    const int end = run.first + run.count;
    for (int at = run.first; at < end;) {
      const int first = findMark<false>(marks, at, end);
      at = findMark<true>(marks, first, end);
      append(run, first, at);
    }
  }
}

void Blocks::park(const Lanes &which) {
  if (!std::exchange(hasParked, true))
    std::fill_n(parked, threads, 0);
  for (const Run &run : which)
    std::copy_n(marks + run.first, run.count, parked + run.first);
}

void Blocks::resume(const Lanes &among, int code) {
  if (hasParked)
    for (const Run &run : among)
      for (int t = run.first; t < run.first + run.count; ++t)
        parked[t] = parked[t] == code ? 0 : parked[t];
}

void WarpBits::assign(const Lanes &lanes, const int *votes) {
  std::ranges::fill(words, 0);
  for (const Run &run : lanes)
    for (unsigned t = run.first; t < run.first + run.count; ++t)
      words[t / warpSize] |= unsigned(!votes || votes[t] != 0) << t % warpSize;
}

bool allocationsAreModest() {
  // Only subscripts of elements of 4 bytes or more are rewritten.
  return device::largestAllocation() < 4 * ((std::size_t(1) << 32) - mostThreads);
}

unsigned blocksToJoin(Sums sums) {
  // Beyond this the sum of a thread's indices may wrap around.
  if (1ULL * gridDim.x * blockDim.x > INT32_MAX)
    return 1;
  const unsigned long long all = 1ULL * gridDim.x * gridDim.y * gridDim.z;
  unsigned most = std::min(mostThreads / (blockDim.x * blockDim.y * blockDim.z), gridDim.x);
  if (sums == Sums::deferred)
    return unsigned(std::min<unsigned long long>(most, (all - 1) / mostPartsOfGrid + 1));
  // Each worker should have as many as the others, or so many that one more hardly matters.
  const unsigned long long workers = workerCount();
  while (most > 1 && all % (most * workers) != 0 && all < 8 * workers * most)
    --most;
  return most;
}

int vectorWidth() {
  static const int width = [] {
#ifdef __x86_64__
    const bool has512 = __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
                        __builtin_cpu_supports("avx512dq");
    const int widest = has512 ? 512 : __builtin_cpu_supports("avx2") ? 256 : 0;
#else
    const int widest = 128;
#endif
    const char *setting = std::getenv("HPCM_CPU_VECTOR_BITS");
    const std::string_view most = setting && *setting ? setting : "512";
    if (most != "0" && most != "256" && most != "512")
      fail("HPCM_CPU_VECTOR_BITS must be 0, 256 or 512");
    return std::min(widest, most == "0" ? 0 : most == "256" ? 256 : 512);
  }();
  return width;
}

} // namespace hpcm::cpu
