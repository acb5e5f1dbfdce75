// Turns our arguments into HIP's, and HIP's errors into ours. Programs see CUDA's numbers on this
// device too, while many of HIP's enumerators have others.
#pragma once

#include "device/backend.h"

#include <type_traits>

namespace hpcm::device::backend {

// Thrown for an enumerator that this HIP lacks.
struct NotInHip {};

template <class T>
concept Enumeration = std::is_enum_v<T>;

// An opaque pointer, or the address of one, which HIP has under another type.
template <class Ours>
struct Handle {
  Ours value;

  template <class To>
  operator To *() const {
    return (To *)value;
  }
};

// Numbers, and pointers to them, need no conversion. A struct needs an overload of its own, and the
// call does not compile without one.
template <class T>
T toHip(T value) {
  return value;
}

#include "hip_conversions.h"

hpcmError_t fromHip(hipError_t error);

// HIP before version 7 forgets a launch's error at the next call that succeeds. CUDA keeps it.
void keepLastError();

template <class Call>
hpcmError_t callHip(Call call) {
  keepLastError();
  try {
    return fromHip(call());
  } catch (const NotInHip &) {
    return hpcmErrorNotSupported;
  }
}

} // namespace hpcm::device::backend
