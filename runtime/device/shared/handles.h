// The record of the program's streams and events. Any thread may use it.
#pragma once

#include <optional>
#include <vector>

namespace hpcm::device {

struct Handle {
  enum class Kind { stream, event };

  void *value = nullptr;
  Kind kind = Kind::stream;
  // As the program asked for them.
  unsigned flags = 0;
  int priority = 0;
  int device = 0;
};

// It is given the current device.
void recordHandle(Handle handle);
void forgetHandle(const void *value, Handle::Kind kind);
void forgetHandlesOf(int device);

std::optional<Handle> findHandle(const void *value);
std::vector<Handle> allHandles();

} // namespace hpcm::device
