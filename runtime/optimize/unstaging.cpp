#include "optimize/unstaging.h"

#include "optimize/region.h"
#include "optimize/setting.h"

#include <hpcm/optimize.h>

#include <cstdio>
#include <map>
#include <mutex>
#include <set>

namespace hpcm::optimize::unstaging {

bool messagesTakeDeviceMemory = false;
void (*awaitDefaultStream)() = nullptr;
std::atomic<bool> expectsReceives = false;

namespace {

/// Beyond this many receives or host buffers, the further ones are staged as they were.
constexpr std::size_t mostRemembered = 4096;
/// More than the 26 directions of a 3D stencil, which may all share a buffer.
constexpr int copiesOnTrial = 32;

struct Receive {
  const void *host = nullptr;
  std::size_t bytes = 0;
};

struct HostBuffer {
  int copiesOut = 0, copiesIn = 0;
  bool hadShortMessage = false;
  /// Its first bytes, where the original program had other data than it holds.
  std::size_t outdated = 0;
};

/// Not for each thread, since any thread may complete a receive.
struct Records {
  HostBuffer *bufferAt(const void *host) {
    if (buffers.size() < mostRemembered)
      return &buffers[host];
    const auto found = buffers.find(host);
    return found == buffers.end() ? nullptr : &found->second;
  }

  bool isOutdated(Region region) const {
    return std::ranges::any_of(buffers, [&](const auto &each) {
      return Region::of(each.first, each.second.outdated).overlaps(region);
    });
  }

  std::mutex mutex;
  /// By device address. One stays until its copy, or the next receive to that address.
  std::map<const void *, Receive> receives;
  std::map<const void *, HostBuffer> buffers;
  std::set<std::string> warned;
};

// Never destroyed, since programs make calls from the destructors of their own globals.
Records &records() {
  static Records &instance = *new Records;
  return instance;
}

/// Counts a copy, and returns whether the buffer need no longer be kept current.
bool passes(const HostBuffer &buffer, int &copies) {
  if (copies < copiesOnTrial) {
    ++copies;
    return false;
  }
  return !buffer.hadShortMessage;
}

void warnOfOutdatedTail(std::size_t arrived, std::size_t bytes) {
  const std::string site = hpcm_call_site ? hpcm_call_site : "an unknown line";
  if (records().warned.insert(site).second)
    std::fprintf(stderr,
                 "hpcm: warning: hpcmMemcpy_unstaged at %s: a message filled %zu of %zu bytes, and "
                 "the rest may lack what earlier messages left in the host buffer; if the program "
                 "reads that part, run it with HPCM_OPTIMIZE=0\n",
                 site.c_str(), arrived, bytes);
}

bool expect(const void *host, const void *device) {
  Records &all = records();
  const std::scoped_lock lock(all.mutex);
  if (all.receives.size() >= mostRemembered && !all.receives.contains(device))
    return false;
  Receive &receive = all.receives[device];
  // The program left out the copy after the last message.
  if (HostBuffer *buffer = receive.bytes != 0 ? all.bufferAt(receive.host) : nullptr)
    buffer->outdated = std::max(buffer->outdated, receive.bytes);
  receive = {host};
  expectsReceives = true;
  return true;
}

} // namespace

bool isOn() { return messagesTakeDeviceMemory && awaitDefaultStream && optimize::isOn(); }

void *restage(const void *device) {
  const std::scoped_lock lock(records().mutex);
  const auto receive = records().receives.extract(device);
  return const_cast<void *>(receive ? receive.mapped().host : device);
}

void received(const void *device, std::size_t bytes) {
  const std::scoped_lock lock(records().mutex);
  if (const auto found = records().receives.find(device); found != records().receives.end())
    found->second.bytes = bytes;
}

bool skipsCopyToHost(const void *host, std::size_t bytes) {
  const std::scoped_lock lock(records().mutex);
  HostBuffer *buffer = records().bufferAt(host);
  if (!buffer)
    return false;
  const bool skips = passes(*buffer, buffer->copiesOut);
  if (skips)
    buffer->outdated = std::max(buffer->outdated, bytes);
  else if (bytes >= buffer->outdated)
    buffer->outdated = 0;
  return skips;
}

CopyToDevice planCopyToDevice(const void *device, const void *host, std::size_t bytes) {
  Records &all = records();
  const std::scoped_lock lock(all.mutex);
  CopyToDevice plan;
  if (const auto found = all.receives.find(device);
      found != all.receives.end() && found->second.host == host) {
    plan.arrived = std::min(found->second.bytes, bytes);
    all.receives.erase(found);
    expectsReceives = !all.receives.empty();
  }
  HostBuffer *buffer = all.bufferAt(host);
  if (plan.arrived < bytes) {
    if (all.isOutdated(
            Region::of(static_cast<const char *>(host) + plan.arrived, bytes - plan.arrived)))
      warnOfOutdatedTail(plan.arrived, bytes);
    if (buffer)
      buffer->hadShortMessage = true;
  }
  plan.writesBack = !buffer || !passes(*buffer, buffer->copiesIn);
  if (!plan.writesBack)
    buffer->outdated = std::max(buffer->outdated, plan.arrived);
  else if (buffer && plan.arrived >= buffer->outdated)
    buffer->outdated = 0;
  return plan;
}

} // namespace hpcm::optimize::unstaging

void *hpcm_unstaged(const void *host, const void *device, int receives) {
  namespace unstaging = hpcm::optimize::unstaging;
  if (!unstaging::isOn() || !device)
    return const_cast<void *>(host);
  unstaging::awaitDefaultStream();
  return const_cast<void *>(!receives || unstaging::expect(host, device) ? device : host);
}
