// The record of the program's blocks on the heap.
#pragma once

#include <cstddef>
#include <vector>

namespace hpcm::checkpoint::heap {

/// These take the place of the C library's functions. `caller` is the return address: blocks of the
/// runtime and its libraries are not recorded. An `alignment` of 0 is that of `malloc`.
void *allocate(std::size_t size, std::size_t alignment, const void *caller);
void *allocateZeros(std::size_t count, std::size_t size, const void *caller);
void *reallocate(void *block, std::size_t size, const void *caller);
void release(void *block);

/// Whether the calls of this process come to those functions. A sanitizer takes them first.
bool isRecording();
/// New blocks are filled with zeros, so that their checksums repeat and no old address passes for
/// a pointer. After this call, large ones that are likely to die within their iteration are not.
void endSetUp();

/// For a program that rounds addresses up by itself: it then finds the same offset in every run.
void alignLargeBlocks();

/// While one lives, the calling thread's new blocks are not recorded.
class Unrecorded {
public:
  Unrecorded();
  Unrecorded(const Unrecorded &) = delete;
  Unrecorded &operator=(const Unrecorded &) = delete;
  ~Unrecorded();
};

/// Undoes that for as long as it lives, around code of the program's own.
class Recorded {
public:
  Recorded();
  Recorded(const Recorded &) = delete;
  Recorded &operator=(const Recorded &) = delete;
  ~Recorded();

private:
  unsigned depth;
};

struct Block {
  std::byte *start;
  std::size_t size;
  /// It was asked for with an alignment.
  bool isAligned;
  /// `mark` has been called for it.
  bool isMarked;
};

/// In the order of their addresses.
std::vector<Block> blocks();
void mark(const void *start, bool isMarked);
/// A recorded block, as if the program had asked for it. It is not cleared.
void *allocateForProgram(std::size_t size, std::size_t alignment);

/// A pointer this far before a block, as one for indices from 1 is, cannot be meant for another.
inline constexpr std::size_t leadingGap = 8;

} // namespace hpcm::checkpoint::heap
