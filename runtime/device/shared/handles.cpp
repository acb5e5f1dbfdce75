#include "device/shared/handles.h"

#include "device/backend.h"

#include <map>
#include <mutex>

namespace hpcm::device {
namespace {

struct Record {
  std::mutex mutex;
  std::map<const void *, Handle> byValue;
};

// Never destroyed, since programs destroy streams from the destructors of their own globals.
Record &record() {
  static Record &instance = *new Record;
  return instance;
}

} // namespace

void recordHandle(Handle handle) {
  backend::getDevice(&handle.device);
  const std::scoped_lock lock(record().mutex);
  record().byValue[handle.value] = handle;
}

void forgetHandle(const void *value, Handle::Kind kind) {
  const std::scoped_lock lock(record().mutex);
  const auto found = record().byValue.find(value);
  if (found != record().byValue.end() && found->second.kind == kind)
    record().byValue.erase(found);
}

void forgetHandlesOf(int device) {
  const std::scoped_lock lock(record().mutex);
  std::erase_if(record().byValue, [&](const auto &entry) { return entry.second.device == device; });
}

std::optional<Handle> findHandle(const void *value) {
  const std::scoped_lock lock(record().mutex);
  const auto found = record().byValue.find(value);
  return found == record().byValue.end() ? std::nullopt : std::optional(found->second);
}

std::vector<Handle> allHandles() {
  const std::scoped_lock lock(record().mutex);
  std::vector<Handle> all;
  all.reserve(record().byValue.size());
  for (const auto &[value, handle] : record().byValue)
    all.push_back(handle);
  return all;
}

} // namespace hpcm::device
