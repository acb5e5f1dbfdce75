#include "device/cpu/fibers.h"

#include "device/cpu/limits.h"

#include <hpcm/cpu/runtime.h>

#include <atomic>
#include <fstream>
#include <sys/mman.h>

namespace hpcm::cpu {
namespace {

// Whole pages of any size that Linux uses, and wider than most stack frames.
constexpr std::size_t guardBytes = 64 * 1024;
// All that a CUDA thread may use, and room for printf.
constexpr std::size_t stackBytes = limits::localBytes + 128 * 1024;

// A guard costs two of the process's limited mappings. Stacks get at most half of those, and go
// unguarded after that, which takes a machine with many cores and the largest blocks.
bool mayGuard() {
  static std::atomic<long> left = [] {
    long mappings = 65530;
    std::ifstream("/proc/sys/vm/max_map_count") >> mappings;
    return mappings / 4;
  }();
  return --left >= 0;
}

class GuardedStack {
public:
  explicit GuardedStack(std::size_t number) : offset(number * 320 % (32 * 1024)) {}

  [[nodiscard]] boost::context::stack_context allocate() const {
    char *bottom = reservePages(guardBytes + stackBytes);
    if (mayGuard() && mprotect(bottom, guardBytes, PROT_NONE) != 0)
      fail("cannot protect the stack of a kernel's thread");
    boost::context::stack_context stack;
    stack.size = stackBytes - offset;
    stack.sp = bottom + guardBytes + stack.size;
    return stack;
  }

  void deallocate(boost::context::stack_context &stack) const {
    munmap(static_cast<char *>(stack.sp) - stack.size - guardBytes, guardBytes + stackBytes);
  }

private:
  // Stacks that all started at the same place in a page would fight over a few cache sets.
  std::size_t offset;
};

} // namespace

char *reservePages(std::size_t bytes) {
  void *pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED)
    fail("out of address space for a kernel's threads: raise ulimit -v, or lower HPCM_CPU_THREADS");
  madvise(pages, bytes, MADV_NOHUGEPAGE);
  return static_cast<char *>(pages);
}

Fibers::Fiber &Fibers::spare() {
  if (!retired.empty()) {
    Fiber *fiber = retired.back();
    retired.pop_back();
    return *fiber;
  }
  return made.emplace_back(std::allocator_arg, GuardedStack(made.size()), [this](Fiber &&caller) {
    *suspended = std::move(caller);
    body();
    return Fiber();
  });
}

} // namespace hpcm::cpu
