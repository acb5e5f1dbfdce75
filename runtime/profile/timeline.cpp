#include "profile/timeline.h"

#include <algorithm>
#include <set>
#include <utility>

namespace hpcm::profile {
namespace {

/// Exact, since rounding could move a slice out of the one around it.
std::string microseconds(Nanoseconds time) {
  return std::to_string(time / 1000) + "." + std::to_string(1000 + time % 1000).substr(1);
}

std::string trackName(int thread) {
  return thread < Event::firstStream
             ? "thread " + std::to_string(thread)
             : "GPU stream " + std::to_string(thread - Event::firstStream + 1);
}

} // namespace

Timeline::Timeline(std::ostream &out, Nanoseconds origin) : out(out), origin(origin) {
  out << R"({"displayTimeUnit":"ns","traceEvents":[)";
}

std::ostream &Timeline::beginEvent(char phase, int rank, int thread) {
  // Viewers take process 0 for the kernel's own, and want thread ids that no other process has.
  const int process = (rank + 1) << 16;
  return out << std::exchange(separator, ",\n") << R"({"ph":")" << phase << R"(","pid":)" << process
             << ",\"tid\":" << process + thread;
}

void Timeline::addRank(int rank, std::span<const Line> entries, std::span<Event> events) {
  beginEvent('M', rank, 0) << R"(,"name":"process_name","args":{"name":"rank )" << rank << "\"}}";
  std::vector<std::string> labels, sites;
  for (const Line &entry : entries) {
    const char *category = entry.kind == Entry::Kind::Range
                               ? "nvtx"
                               : activityNames[static_cast<std::size_t>(entry.activity)];
    labels.push_back(",\"name\":" + jsonString(entry.name) + ",\"cat\":" + jsonString(category));
    sites.push_back(jsonString(entry.site));
  }
  // A slice comes before those inside it.
  std::ranges::sort(events, [](const Event &one, const Event &other) {
    return std::pair(one.start, other.duration) < std::pair(other.start, one.duration);
  });
  std::set<int> threads;
  for (const Event &event : events) {
    if (event.entry >= entries.size() || event.start < origin || event.duration < 0)
      continue;
    if (threads.insert(event.thread).second)
      beginEvent('M', rank, event.thread)
          << R"(,"name":"thread_name","args":{"name":")" << trackName(event.thread) << "\"}}";
    const auto at = [&](char phase, Nanoseconds offset) -> std::ostream & {
      return beginEvent(phase, rank, event.thread)
             << labels[event.entry] << ",\"ts\":" << microseconds(event.start - origin + offset);
    };
    if (event.shape == Event::Shape::Instant) {
      at('i', 0) << R"(,"s":"t"})";
    } else if (event.shape == Event::Shape::Overlapping) {
      ++overlapping;
      at('b', 0) << R"(,"id2":{"local":")" << overlapping << "\"}}";
      at('e', event.duration) << R"(,"id2":{"local":")" << overlapping << "\"}}";
    } else {
      at('X', 0) << ",\"dur\":" << microseconds(event.duration);
      if (entries[event.entry].kind != Entry::Kind::Range)
        out << R"(,"args":{"line":)" << sites[event.entry] << ",\"bytes\":" << event.bytes << '}';
      out << '}';
    }
  }
}

void Timeline::finish() { out << "\n]}\n"; }

} // namespace hpcm::profile
