// NVTX's marks and ranges, which go to the back end and into our own profile.
#include "device/backend.h"
#include "profile/recorder.h"

#include <map>
#include <mutex>
#include <string>

namespace {

namespace backend = hpcm::device::backend;
namespace profile = hpcm::profile;
using Shape = profile::Event::Shape;

std::string nameOf(const char *message) { return message ? message : "unnamed"; }

std::string nameOf(const hpcmNvtxEventAttributes_t *attributes) {
  const int type = attributes ? attributes->messageType : 0;
  if (type != HPCM_NVTX_MESSAGE_TYPE_UNICODE || !attributes->message.unicode)
    return nameOf(type == HPCM_NVTX_MESSAGE_TYPE_ASCII ? attributes->message.ascii : nullptr);
  std::string narrow;
  for (const wchar_t *next = attributes->message.unicode; *next; ++next)
    narrow += *next < 0x80 ? static_cast<char>(*next) : '?';
  return narrow;
}

// A program that never pops must not use up memory, so deeper ranges are only counted.
struct Stack {
  std::array<profile::Range, 64> ranges;
  size_t depth = 0;
};
thread_local Stack stack;

template <class Message>
void mark(Message message) {
  if (profile::isOn())
    profile::endRange(profile::beginRange(nameOf(message)), Shape::Instant);
}

template <class Message>
int push(Message message, int level) {
  if (profile::isOn() && stack.depth++ < stack.ranges.size())
    stack.ranges[stack.depth - 1] = profile::beginRange(nameOf(message));
  return level;
}

// With no tool attached, NVTX gives every range the same id. So a profiled run has ids of ours.
struct Started {
  static constexpr size_t most = 1 << 16;
  std::mutex mutex;
  hpcmNvtxRangeId_t last = 0;
  std::map<hpcmNvtxRangeId_t, std::pair<profile::Range, hpcmNvtxRangeId_t>> ranges;
};

Started &started() {
  static Started &instance = *new Started;
  return instance;
}

template <class Message>
hpcmNvtxRangeId_t start(Message message, hpcmNvtxRangeId_t backends) {
  if (!profile::isOn())
    return backends;
  Started &all = started();
  const std::scoped_lock lock(all.mutex);
  if (all.ranges.size() == Started::most)
    all.ranges.erase(all.ranges.begin());
  all.ranges[++all.last] = {profile::beginRange(nameOf(message)), backends};
  return all.last;
}

} // namespace

void hpcmNvtxMark(const char *message) { hpcmNvtxMarkA(message); }

void hpcmNvtxMarkA(const char *message) {
  mark(message);
  backend::traceMarkA(message);
}

void hpcmNvtxMarkEx(const hpcmNvtxEventAttributes_t *attributes) {
  mark(attributes);
  backend::traceMarkEx(attributes);
}

int hpcmNvtxRangePush(const char *message) { return hpcmNvtxRangePushA(message); }

int hpcmNvtxRangePushA(const char *message) {
  return push(message, backend::traceRangePushA(message));
}

int hpcmNvtxRangePushEx(const hpcmNvtxEventAttributes_t *attributes) {
  return push(attributes, backend::traceRangePushEx(attributes));
}

int hpcmNvtxRangePop() {
  if (profile::isOn() && stack.depth > 0) {
    --stack.depth;
    if (stack.depth < stack.ranges.size())
      profile::endRange(stack.ranges[stack.depth], Shape::Nested);
  }
  return backend::traceRangePop();
}

hpcmNvtxRangeId_t hpcmNvtxRangeStart(const char *message) { return hpcmNvtxRangeStartA(message); }

hpcmNvtxRangeId_t hpcmNvtxRangeStartA(const char *message) {
  return start(message, backend::traceRangeStartA(message));
}

hpcmNvtxRangeId_t hpcmNvtxRangeStartEx(const hpcmNvtxEventAttributes_t *attributes) {
  return start(attributes, backend::traceRangeStartEx(attributes));
}

void hpcmNvtxRangeEnd(hpcmNvtxRangeId_t range) {
  if (profile::isOn()) {
    const std::scoped_lock lock(started().mutex);
    const auto found = started().ranges.extract(range);
    if (!found)
      return;
    profile::endRange(found.mapped().first, Shape::Overlapping);
    range = found.mapped().second;
  }
  backend::traceRangeEnd(range);
}
