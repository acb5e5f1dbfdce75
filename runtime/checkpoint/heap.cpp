#include "checkpoint/heap.h"

#include "checkpoint/lifetimes.h"
#include "checkpoint/progress.h"

#include <link.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <utility>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
void *__libc_malloc(std::size_t);
void *__libc_calloc(std::size_t, std::size_t);
void *__libc_realloc(void *, std::size_t);
void *__libc_memalign(std::size_t, std::size_t);
void __libc_free(void *);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace hpcm::checkpoint::heap {
namespace {

// The C library's blocks start at least 32 bytes apart, so each has a slot of its own in a sparse
// table of all addresses, and recording one is a plain store.
using Slot = std::atomic<std::uint32_t>;
constexpr unsigned slotBits = 5, leafBits = 22, middleBits = 35, addressBits = 48;
constexpr std::uint32_t starts = 1U << 31, isOdd = 1U << 30, aligned = 1U << 29, marked = 1U << 28;
/// The size of a block this large is in the next two slots.
constexpr std::uint32_t large = marked - 1;
constexpr unsigned largeBits = 28;
/// A block this large is dear to clear, so its family is in the third slot after its own.
constexpr std::size_t dear = 16 << 10;

using Leaf = std::array<Slot, 1U << (leafBits - slotBits)>;
using Middle = std::array<std::atomic<Leaf *>, 1U << (middleBits - leafBits)>;
std::array<std::atomic<Middle *>, 1U << (addressBits - middleBits)> table;

template <class Level>
Level *descend(std::atomic<Level *> &entry, bool makes) {
  Level *level = entry.load(std::memory_order_acquire);
  if (level || !makes)
    return level;
  void *made =
      mmap(nullptr, sizeof(Level), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (made == MAP_FAILED)
    return nullptr;
  if (entry.compare_exchange_strong(level, static_cast<Level *>(made)))
    return static_cast<Level *>(made);
  munmap(made, sizeof(Level));
  return level;
}

Slot *slotOf(std::uintptr_t address, bool makes) {
  if (address >> addressBits)
    return nullptr;
  Middle *middle = descend(table[address >> middleBits], makes);
  Leaf *leaf = middle ? descend((*middle)[(address >> leafBits) % middle->size()], makes) : nullptr;
  return leaf ? &(*leaf)[(address >> slotBits) % leaf->size()] : nullptr;
}

std::uintptr_t addressOf(const void *pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }
Slot *laterSlot(std::uintptr_t address, std::uintptr_t steps, bool makes) {
  return slotOf(address + (steps << slotBits), makes);
}

using Family = Lifetimes::Family;
constinit Lifetimes lifetimes;

/// `entry` is what the block's slot holds.
Family familyAt(const void *block, std::uint32_t entry) {
  return (entry & starts) && (entry & large) >= dear
             ? laterSlot(addressOf(block), 3, false)->load(std::memory_order_relaxed)
             : Lifetimes::noFamily;
}

bool record(void *block, std::size_t size, bool isAligned, Family family = Lifetimes::noFamily) {
  const std::uintptr_t address = addressOf(block);
  Slot *slot = slotOf(address, true);
  if (!slot)
    return false;
  if (size >= dear) {
    Slot *third = laterSlot(address, 3, true);
    if (!third)
      return false;
    third->store(family, std::memory_order_relaxed);
  }
  if (size >= large) {
    Slot *low = laterSlot(address, 1, true), *high = laterSlot(address, 2, true);
    if (!low || !high)
      return false;
    low->store(size & large, std::memory_order_relaxed);
    high->store(size >> largeBits, std::memory_order_relaxed);
  }
  slot->store(starts | (address & 16 ? isOdd : 0) | (isAligned ? aligned : 0) |
                  std::min<std::size_t>(size, large),
              std::memory_order_release);
  return true;
}

std::size_t sizeOf(std::uintptr_t address, std::uint32_t entry) {
  if ((entry & large) != large)
    return entry & large;
  return laterSlot(address, 1, false)->load(std::memory_order_relaxed) |
         std::size_t{laterSlot(address, 2, false)->load(std::memory_order_relaxed)} << largeBits;
}

struct Range {
  bool has(std::uintptr_t address) const { return address - start < size; }
  std::uintptr_t start = 0, size = 0;
};
/// The code of the libraries that were loaded with the program, and may allocate on its behalf.
std::array<Range, 256> programCode;
std::atomic<std::size_t> programRanges = 0;
std::atomic<bool> isInSetUp = true, alignsLargeBlocks = false;
[[gnu::tls_model("initial-exec")]] thread_local unsigned unrecorded = 0;

bool isOfRuntime(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  constexpr std::array prefixes = {"libhpcm_", "libucp.", "libucs.", "libuct.", "libucm.",  "ld-",
                                   "libgomp.", "libomp.", "libcuda", "libhsa",  "libamdhip"};
  return std::ranges::any_of(prefixes,
                             [&](const char *prefix) { return name.starts_with(prefix); });
}

// This runs before the constructors of the program's own globals.
[[gnu::constructor]] void findProgramCode() {
  if (!isEnabled())
    return;
  dl_iterate_phdr(
      [](dl_phdr_info *object, std::size_t, void *) {
        for (const auto &segment : std::span(object->dlpi_phdr, object->dlpi_phnum))
          if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) &&
              !isOfRuntime(object->dlpi_name) && programRanges < programCode.size()) {
            programCode[programRanges] = {object->dlpi_addr + segment.p_vaddr, segment.p_memsz};
            ++programRanges;
          }
        return 0;
      },
      nullptr);
}

bool isRecorded(const void *caller) {
  return !unrecorded &&
         std::any_of(programCode.begin(), programCode.begin() + programRanges,
                     [&](const Range &range) { return range.has(addressOf(caller)); });
}

/// With one byte more, the end of a block lies short of the next one's leading gap.
std::size_t padded(std::size_t size) { return size == SIZE_MAX ? size : size + 1; }

void *recorded(void *block, std::size_t size, bool isAligned, Family family = Lifetimes::noFamily) {
  if (!block || record(block, size, isAligned, family))
    return block;
  __libc_free(block);
  errno = ENOMEM;
  return nullptr;
}

void *allocateUnrecorded(std::size_t size, std::size_t alignment) {
  return alignment ? __libc_memalign(alignment, size) : __libc_malloc(size);
}

/// Leaves alone the pages that are zeros already, so that untouched ones cost no memory.
void clear(std::byte *start, std::size_t size) {
  static constexpr std::array<std::byte, 4096> zeros = {};
  for (std::size_t done = 0; done < size; done += zeros.size())
    if (const std::size_t step = std::min(zeros.size(), size - done);
        std::memcmp(start + done, zeros.data(), step) != 0)
      std::memset(start + done, 0, step);
}

void *allocateCleared(std::size_t size, std::size_t alignment) {
  // The C library's `calloc` knows which pages are new, but passes over its quickest lists.
  if (size >= dear && !alignment)
    return __libc_calloc(1, size);
  auto *block = static_cast<std::byte *>(allocateUnrecorded(size, alignment));
  if (block && size < dear)
    std::memset(block, 0, size);
  else if (block)
    clear(block, size);
  return block;
}

std::size_t alignmentFor(std::size_t size, std::size_t wanted) {
  return alignsLargeBlocks.load(std::memory_order_relaxed) && size >= 32
             ? std::max(wanted, std::min<std::size_t>(std::bit_floor(size), 4096))
             : wanted;
}

} // namespace

void *allocateForProgram(std::size_t size, std::size_t alignment) {
  return recorded(allocateUnrecorded(padded(size), alignment), size, alignment != 0);
}

void *allocate(std::size_t size, std::size_t alignment, const void *caller) {
  if (!isRecorded(caller))
    return allocateUnrecorded(size, alignment);
  alignment = alignmentFor(size, alignment);
  const Family family = size < dear || isInSetUp.load(std::memory_order_relaxed)
                            ? Lifetimes::noFamily
                            : Lifetimes::familyOf(caller, size);
  const bool isBrief = family && lifetimes.noteBirth(family, currentIteration());
  return recorded((isBrief ? allocateUnrecorded : allocateCleared)(padded(size), alignment), size,
                  alignment != 0, family);
}

void *allocateZeros(std::size_t count, std::size_t size, const void *caller) {
  std::size_t total = 0;
  if (!isRecorded(caller) || __builtin_mul_overflow(count, size, &total))
    return __libc_calloc(count, size);
  const std::size_t alignment = alignmentFor(total, 0);
  return recorded(allocateCleared(padded(total), alignment), total, alignment != 0);
}

void *reallocate(void *block, std::size_t size, const void *caller) {
  if (!block)
    return allocate(size, 0, caller);
  Slot *slot = slotOf(addressOf(block), false);
  const std::uint32_t entry = slot ? slot->load(std::memory_order_relaxed) : 0;
  if (!(entry & starts))
    return __libc_realloc(block, size);
  const std::size_t before = sizeOf(addressOf(block), entry);
  if (const Family family = familyAt(block, entry))
    lifetimes.noteEscape(family);
  // Another thread may be given the address as soon as the block has moved.
  slot->store(0, std::memory_order_relaxed);
  void *moved = __libc_realloc(block, size ? padded(size) : 0);
  if (!moved) {
    if (size)
      slot->store(entry, std::memory_order_relaxed);
    return nullptr;
  }
  if (size > before)
    clear(static_cast<std::byte *>(moved) + before, size - before);
  if (!record(moved, size, false))
    std::abort();
  return moved;
}

void release(void *block) {
  // The load spares the table's untouched pages.
  Slot *slot = slotOf(addressOf(block), false);
  if (const std::uint32_t entry = slot ? slot->load(std::memory_order_relaxed) : 0) {
    if (const Family family = familyAt(block, entry))
      lifetimes.noteDeath(family, currentIteration());
    slot->store(0, std::memory_order_relaxed);
  }
  __libc_free(block);
}

bool isRecording() {
  // The C library calls whichever `malloc` the program has.
  const unsigned depth = std::exchange(unrecorded, 0);
  char *(*const volatile duplicate)(const char *) = strdup;
  char *probe = duplicate("");
  unrecorded = depth;
  const Slot *slot = slotOf(addressOf(probe), false);
  const bool isFound = slot && (slot->load() & starts);
  std::free(probe);
  return isFound;
}

void endSetUp() { isInSetUp = false; }
void alignLargeBlocks() { alignsLargeBlocks = true; }

Unrecorded::Unrecorded() { ++unrecorded; }
Unrecorded::~Unrecorded() { --unrecorded; }
Recorded::Recorded() : depth(std::exchange(unrecorded, 0)) {}
Recorded::~Recorded() { unrecorded = depth; }

std::vector<Block> blocks() {
  const Unrecorded guard;
  std::vector<Block> found;
  const auto addFrom = [&](const Leaf &leaf, std::uintptr_t base) {
    for (std::uintptr_t index = 0; index < leaf.size(); ++index) {
      const std::uint32_t entry = leaf[index].load(std::memory_order_acquire);
      if (!(entry & starts))
        continue;
      const std::uintptr_t address = base + (index << slotBits) + (entry & isOdd ? 16 : 0);
      found.push_back({.start = reinterpret_cast<std::byte *>(address), // NOLINT(*-no-int-to-ptr)
                       .size = sizeOf(address, entry),
                       .isAligned = (entry & aligned) != 0,
                       .isMarked = (entry & marked) != 0});
    }
  };
  for (std::uintptr_t top = 0; top < table.size(); ++top)
    if (const Middle *middle = table[top])
      for (std::uintptr_t index = 0; index < middle->size(); ++index)
        if (const Leaf *leaf = (*middle)[index])
          addFrom(*leaf, (top << middleBits) + (index << leafBits));
  return found;
}

void mark(const void *start, bool isMarked) {
  Slot &slot = *slotOf(addressOf(start), false);
  if (isMarked)
    slot |= marked;
  else
    slot &= ~marked;
}

} // namespace hpcm::checkpoint::heap
