#ifndef HPCM_COMM_RECYCLED_H
#define HPCM_COMM_RECYCLED_H

#include <array>
#include <cstddef>
#include <new>
#include <utility>

namespace hpcm::comm {

/// The base of a class whose objects come and go with every call, more of them or larger than
/// malloc keeps at hand. One thread at a time is inside the runtime, so the lists need no lock.
class Recycled {
public:
  // NOLINTNEXTLINE(misc-new-delete-overloads): its partner is the sized delete.
  static void *operator new(std::size_t size) {
    if (size > largest)
      return ::operator new(size);
    Shelf &shelf = shelves[size / step];
    if (!shelf.top)
      return ::operator new((size / step + 1) * step);
    --shelf.count;
    return std::exchange(shelf.top, shelf.top->next);
  }

  static void operator delete(void *memory, std::size_t size) {
    if (size > largest || shelves[size / step].count == mostOnShelf) {
      ::operator delete(memory);
      return;
    }
    Shelf &shelf = shelves[size / step];
    ++shelf.count;
    shelf.top = ::new (memory) Spare{shelf.top};
  }

private:
  struct Spare {
    Spare *next;
  };
  struct Shelf {
    Spare *top;
    int count;
  };

  static constexpr std::size_t step = 64;
  static constexpr std::size_t largest = 4096;
#ifdef __SANITIZE_ADDRESS__
  static constexpr int mostOnShelf = 0;
#else
  static constexpr int mostOnShelf = 512;
#endif
  static inline std::array<Shelf, largest / step + 1> shelves{};
};

} // namespace hpcm::comm

#endif
