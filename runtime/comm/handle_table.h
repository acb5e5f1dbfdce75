#ifndef HPCM_COMM_HANDLE_TABLE_H
#define HPCM_COMM_HANDLE_TABLE_H

#include "comm/error.h"

#include <algorithm>
#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>
#include <utility>
#include <vector>

namespace hpcm::comm {

/// An object lives while a handle or an unfinished operation refers to it. The count need not be
/// atomic, because one thread at a time is inside the runtime.
template <class T>
using Counted = boost::intrusive_ref_counter<T, boost::thread_unsafe_counter>;
template <class T>
using Ref = boost::intrusive_ptr<T>;

/// The top byte of a handle, as in api/mpi.txt.
enum class HandleKind {
  Communicator = 0x41,
  Group,
  Datatype,
  Op,
  Request,
  ErrorHandler,
  Info,
  Message,
  Key,
  Window,
  File
};

/// Turns the integers that programs hold into objects.
template <class T>
class HandleTable {
public:
  HandleTable(HandleKind kind, int errorClass, const char *noun)
      : first(firstHandle(kind)), errorClass(errorClass), noun(noun) {}

  static constexpr int firstHandle(HandleKind kind) { return static_cast<int>(kind) << indexBits; }

  /// Gives a predefined handle its object. All of these come before the first add().
  void define(int handle, Ref<T> object) {
    const unsigned index = indexOf(handle);
    if (index >= slots.size())
      slots.resize(index + 1);
    slots[index] = std::move(object);
    predefined = slots.size();
  }

  int add(Ref<T> object) {
    if (vacant.empty()) {
      if (slots.size() >> indexBits)
        fail(HPCM_ERR_NO_MEM, "too many handles of one kind (%s) are in use", noun);
      slots.push_back(std::move(object));
      return static_cast<int>(first + slots.size() - 1);
    }
    const unsigned index = vacant.back();
    vacant.pop_back();
    slots[index] = std::move(object);
    return static_cast<int>(first + index);
  }

  T *find(int handle) const {
    const unsigned index = indexOf(handle);
    return index < slots.size() ? slots[index].get() : nullptr;
  }

  T &operator[](int handle) const {
    T *object = find(handle);
    if (!object)
      reject(handle);
    return *object;
  }

  /// Null where a handle is free.
  const std::vector<Ref<T>> &all() const { return slots; }

  bool isPredefined(int handle) const { return indexOf(handle) < predefined; }

  /// The indices that add() will use again, the last one first.
  const std::vector<unsigned> &vacancies() const { return vacant; }
  void replace(std::vector<Ref<T>> objects, std::vector<unsigned> vacancies) {
    slots = std::move(objects);
    vacant = std::move(vacancies);
  }
  /// Makes the next handle the lowest that is free, whatever the order in which they were freed.
  void preferLowest() {
    if (!vacant.empty())
      std::iter_swap(std::ranges::min_element(vacant), vacant.end() - 1);
  }

  /// Frees a handle, and sets it to null.
  void remove(int &handle) {
    if (!find(handle))
      reject(handle);
    if (isPredefined(handle))
      fail(errorClass, "a predefined %s cannot be freed", noun);
    vacant.push_back(indexOf(handle));
    slots[indexOf(std::exchange(handle, 0))].reset();
  }

private:
  static constexpr int indexBits = 24;

  unsigned indexOf(int handle) const { return static_cast<unsigned>(handle) - first; }

  [[noreturn]] void reject(int handle) const {
    if (handle == 0)
      fail(errorClass, "the %s is null", noun);
    if (indexOf(handle) < slots.size())
      fail(errorClass, "the %s has been freed", noun);
    fail(errorClass, "%#x is no %s", static_cast<unsigned>(handle), noun);
  }

  unsigned first;
  int errorClass;
  const char *noun;
  size_t predefined = 0;
  std::vector<Ref<T>> slots;
  std::vector<unsigned> vacant;
};

} // namespace hpcm::comm

#endif
