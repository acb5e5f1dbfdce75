// The variables of a block form that outlast one loop over threads.
#ifndef HPCM_CPU_PER_THREAD_H
#define HPCM_CPU_PER_THREAD_H

#include <hpcm/cpu/blocks.h>

namespace hpcm {
namespace cpu {

template <class First, class Second = void>
struct Types {
  using first = First;
  using second = Second;
};
template <class Both>
using FirstOf = typename Both::first;

// Room for an object of each thread, which is not constructed.
template <size_t size, size_t alignment, bool isSmall = (size <= 32)>
class Room {
public:
  explicit Room(int) {}
  void *start() { return bytes; }

private:
  // With some to spare, so that several do not all fall on the same sets of the cache.
  alignas(alignment < 64 ? 64 : alignment) char bytes[size * mostThreads + 64];
};

template <size_t size, size_t alignment>
class Room<size, alignment, false> {
public:
  explicit Room(int threads) : bytes(::aligned_alloc(alignment, size * threads)) {
    if (!bytes)
      fail("out of memory for the local variables of a block");
  }
  Room(const Room &) = delete;
  ~Room() { ::free(bytes); }
  void *start() { return bytes; }

private:
  void *bytes;
};

template <class T>
class PerThread {
public:
  explicit PerThread(const Blocks &blocks) : room(blocks.threads) {}

  HPCM_ALWAYS T &operator[](int t) { return static_cast<T *>(room.start())[t]; }
  // Moves the object's bytes: the compiler has seen that nothing points into it.
  HPCM_ALWAYS T &set(int t, const T &value) {
    move(static_cast<Plain *>(room.start()) + t, const_cast<const Plain &>(value),
         std::is_scalar<Plain>());
    return (*this)[t];
  }

private:
  using Plain = typename std::remove_cv<T>::type;

  static HPCM_ALWAYS void move(Plain *to, const Plain &from, std::true_type) { *to = from; }
  static HPCM_ALWAYS void move(Plain *to, const Plain &from, std::false_type) {
    __builtin_memcpy(static_cast<void *>(to), __builtin_addressof(from), sizeof(Plain));
  }

  Room<sizeof(T), alignof(T)> room;
};

template <class T>
class PerThread<T &> {
public:
  explicit PerThread(const Blocks &blocks) : pointers(blocks) {}
  HPCM_ALWAYS T &operator[](int t) { return *pointers[t]; }
  HPCM_ALWAYS T &set(int t, T &object) { return *pointers.set(t, __builtin_addressof(object)); }

private:
  PerThread<T *> pointers;
};

template <>
class PerThread<void> {
public:
  explicit PerThread(const Blocks &) {}
  void operator[](int) {}
};

// Writes a thread's working copy of a variable back, however the thread leaves its loop.
template <class T>
class Keeper {
public:
  HPCM_ALWAYS Keeper(T &copy, PerThread<T> &kept, int t) : copy(copy), kept(kept), t(t) {}
  Keeper(const Keeper &) = delete;
  HPCM_ALWAYS ~Keeper() { kept.set(t, copy); }

private:
  T &copy;
  PerThread<T> &kept;
  int t;
};

} // namespace cpu
} // namespace hpcm

#endif
