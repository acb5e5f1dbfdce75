// The workers that run kernels and large copies.
#pragma once

#include <cstdint>
#include <functional>

namespace hpcm::cpu {

using RangeWork = std::function<void(std::uint64_t first, std::uint64_t count)>;

// Calls `work` on ranges that together cover 0 to count, on the calling thread and the workers, and
// returns when all are done. `work` must not throw. Only one thread may be in here at a time.
void shareOut(std::uint64_t count, const RangeWork &work);

// Tells the processor that this is a spin loop.
inline void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

} // namespace hpcm::cpu
