// Stands in for the allocation functions of C and C++. Without a checkpoint folder they only pass
// each call on to the C library.
#include "checkpoint/heap.h"

#include <unistd.h>

#include <bit>
#include <cerrno>
#include <new>

namespace heap = hpcm::checkpoint::heap;
using std::size_t;

#define CALLER __builtin_return_address(0)

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

void *malloc(size_t size) noexcept { return heap::allocate(size, 0, CALLER); }
void *calloc(size_t count, size_t size) noexcept {
  return heap::allocateZeros(count, size, CALLER);
}
void *realloc(void *block, size_t size) noexcept { return heap::reallocate(block, size, CALLER); }
void free(void *block) noexcept { heap::release(block); }

void *memalign(size_t alignment, size_t size) noexcept {
  return heap::allocate(size, alignment, CALLER);
}
void *aligned_alloc(size_t alignment, size_t size) noexcept {
  return heap::allocate(size, alignment, CALLER);
}
void *valloc(size_t size) noexcept { return heap::allocate(size, getpagesize(), CALLER); }
int posix_memalign(void **result, size_t alignment, size_t size) noexcept {
  if (!std::has_single_bit(alignment) || alignment < sizeof(void *))
    return EINVAL;
  void *block = heap::allocate(size, alignment, CALLER);
  if (!block)
    return ENOMEM;
  *result = block;
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)

namespace {

void *allocateOrThrow(size_t size, size_t alignment, const void *caller) {
  for (;;) {
    if (void *block = heap::allocate(size, alignment, caller))
      return block;
    const std::new_handler handler = std::get_new_handler();
    if (!handler)
      throw std::bad_alloc();
    handler();
  }
}

} // namespace

// The sized `delete` stays the library's, since a program may have replaced the plain one alone.
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wsized-deallocation"
#endif

// These only tell who the caller is. The C++ library's other forms end in them. Its own `delete`
// would call `free`, which may be a sanitizer's.
// NOLINTBEGIN(misc-new-delete-overloads)
void *operator new(size_t size) { return allocateOrThrow(size, 0, CALLER); }
void *operator new(size_t size, std::align_val_t alignment) {
  return allocateOrThrow(size, static_cast<size_t>(alignment), CALLER);
}
void operator delete(void *block) noexcept { heap::release(block); }
void operator delete(void *block, std::align_val_t) noexcept { heap::release(block); }
// NOLINTEND(misc-new-delete-overloads)
