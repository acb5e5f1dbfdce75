#include "profile/recorder.h"

#include "bootstrap/wire.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <map>
#include <mutex>
#include <pthread.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace hpcm::profile {

HPCM_EXPORT bool isRecording = false;

namespace {

struct ThreadState {
  Span *span = nullptr;
  /// From 1; 0 until the thread has had an event.
  std::uint16_t number = 0;
  /// A signal handler may call the runtime while its thread holds the lock.
  bool holdsLock = false;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local ThreadState thisThread;

Activity activityOf(Work work, std::string_view name) {
  if (work != Work::DeviceCall)
    return work == Work::Kernel ? Activity::Kernels : Activity::Waiting;
  const auto has = [&](std::string_view part) { return name.find(part) != name.npos; };
  if (has("Memcpy") || has("Memset") || has("Prefetch"))
    return Activity::Copies;
  return has("Synchronize") || has("Query") || has("GraphLaunch") ? Activity::Kernels
                                                                  : Activity::Compute;
}

} // namespace

/// The caller of each function holds the lock.
class Recorder {
public:
  explicit Recorder(Record &record) : record(record) {
    // An earlier process of this rank, such as one step of a script, may have used the record.
    record.close(record.lastChange);
    record.lastChange = now();
    if (record.start == 0)
      record.start = record.lastChange;
    record.isRunning = 1;
    for (std::size_t index = 0; index < activityCount; ++index)
      otherCalls[index] = add("other calls", "", static_cast<Activity>(index), mostEntries);
    otherRanges = add("other ranges", "", Activity::Compute, mostEntries);
    if (otherRanges)
      otherRanges->kind = Entry::Kind::Range;
    otherLaunches = add("other kernels", "", Activity::Kernels, mostEntries);
    if (otherLaunches)
      otherLaunches->kind = Entry::Kind::Launch;
  }

  void begin(Span &span, Work work, const char *name, const char *site) {
    span.outer = thisThread.span;
    // One public function may be built on another.
    if (!name || (span.outer && span.outer->site == site && work == Work::DeviceCall))
      return;
    span.entry = entryFor(work, name, site);
    if (!span.entry)
      return;
    span.site = site;
    span.bytes = 0;
    span.start = now();
    record.advance(span.start);
    if (span.outer)
      leave(*span.outer->entry, span.start);
    enter(*span.entry, span.start);
    ++span.entry->calls;
    thisThread.span = &span;
  }

  void end(const Span &span) {
    const Nanoseconds time = now();
    record.advance(time);
    leave(*span.entry, time);
    if (span.outer)
      enter(*span.outer->entry, time);
    addEvent(*span.entry, span.start, time, span.bytes, Event::Shape::Nested);
  }

  static void pop(const Span &span) { thisThread.span = span.outer; }

  static void addBytes(std::uint64_t bytes) {
    if (Span *span = thisThread.span) {
      span->entry->bytes += bytes;
      span->bytes += bytes;
    }
  }

  void addReceived(const char *function, const char *site, std::uint64_t bytes) {
    Entry *entry = entryFor(Work::Messaging, function, site);
    if (thisThread.span && thisThread.span->entry == entry)
      addBytes(bytes);
    else if (entry)
      entry->bytes += bytes;
  }

  Range beginRange(std::string_view name) {
    name = name.substr(0, longestRangeName);
    Entry *entry = otherRanges;
    if (const auto known = ranges.find(name); known != ranges.end()) {
      entry = known->second;
    } else if (Entry *added = ranges.size() < mostRanges
                                  ? add(name, "", Activity::Compute, mostEntries - spareEntries)
                                  : nullptr) {
      added->kind = Entry::Kind::Range;
      entry = ranges[&record.text[added->name]] = added;
    }
    return {entry, now()};
  }

  void endRange(const Range &range, Event::Shape shape) {
    const Nanoseconds time = shape == Event::Shape::Instant ? range.start : now();
    ++range.entry->calls;
    range.entry->time += time - range.start;
    addEvent(*range.entry, range.start, time, 0, shape);
  }

  Entry *countLaunch(const char *kernel, const char *site) {
    Entry *&entry = launches[{reinterpret_cast<std::uintptr_t>(site), kernel}];
    if (!entry)
      entry = add(kernel, site, Activity::Kernels, mostEntries - spareEntries);
    if (!entry)
      entry = otherLaunches;
    if (entry) {
      entry->kind = Entry::Kind::Launch;
      ++entry->calls;
    }
    return entry;
  }

  void timeLaunch(Entry &launch, std::size_t stream, Nanoseconds start, Nanoseconds duration) {
    launch.time += duration;
    ++launch.timedCalls;
    addEvent(launch, start, start + duration, 0, Event::Shape::Nested,
             static_cast<std::uint16_t>(Event::firstStream + stream));
  }

  Record &record;
  std::mutex mutex;

private:
  static constexpr std::uint32_t mostEntries = Record::mostEntries, spareEntries = 64;
  /// Names that hold a step's number would otherwise use up the entries and the text.
  static constexpr std::size_t mostRanges = 1024, longestRangeName = 100;

  /// Null if there is no room.
  Entry *add(std::string_view name, std::string_view site, Activity activity, std::uint32_t limit) {
    if (record.entryCount >= limit ||
        record.textBytes + name.size() + site.size() + 2 > record.text.size())
      return nullptr;
    const auto store = [&](std::string_view text) {
      const std::uint32_t offset = record.textBytes;
      record.textBytes += text.copy(&record.text[offset], text.size()) + 1;
      return offset;
    };
    Entry &entry = record.entries[record.entryCount];
    entry.name = store(name);
    entry.site = store(site);
    entry.activity = activity;
    ++record.entryCount;
    return &entry;
  }

  Entry *entryFor(Work work, const char *name, const char *site) {
    Entry *&entry = calls[{reinterpret_cast<std::uintptr_t>(site), name}];
    if (entry)
      return entry;
    const Activity activity = activityOf(work, name);
    // Some calls share a helper, whose own name would mean nothing to the user.
    const bool isHelper = work == Work::DeviceCall && !std::string_view(name).starts_with("hpcm");
    entry = add(isHelper ? "device call" : name, site ? site : "", activity,
                mostEntries - spareEntries);
    return entry ? entry : entry = otherCalls[static_cast<std::size_t>(activity)];
  }

  void enter(Entry &entry, Nanoseconds time) {
    entry.time -= time;
    ++entry.open;
    ++record.threadsIn[static_cast<std::size_t>(entry.activity)];
  }

  void leave(Entry &entry, Nanoseconds time) {
    entry.time += time;
    --entry.open;
    --record.threadsIn[static_cast<std::size_t>(entry.activity)];
  }

  /// The first half of the events stays whole. The second keeps the longest of all that follow.
  void thinOut() {
    const std::span<Event> later = record.events().subspan(record.eventCapacity / 2);
    if (record.thinnedFrom == 0)
      record.thinnedFrom = later.front().start + later.front().duration;
    const std::size_t kept = later.size() / 2;
    std::ranges::nth_element(later, later.begin() + static_cast<std::ptrdiff_t>(kept),
                             std::greater(), &Event::duration);
    longestLeftOut = later[kept].duration;
    record.eventCount -= later.size() - kept;
    record.eventsLeftOut += later.size() - kept;
  }

  /// With no `track`, it is this thread's.
  void addEvent(const Entry &entry, Nanoseconds start, Nanoseconds end, std::uint64_t bytes,
                Event::Shape shape, std::uint16_t track = 0) {
    if (record.eventCount == record.eventCapacity)
      thinOut();
    if (end - start <= longestLeftOut) {
      ++record.eventsLeftOut;
      return;
    }
    if (track == 0 && thisThread.number == 0)
      thisThread.number = threads + 1 < Event::firstStream ? ++threads : threads;
    track = track ? track : thisThread.number;
    const auto index = static_cast<std::uint16_t>(&entry - record.entries.data());
    record.events()[record.eventCount] = {start, end - start, bytes, index, track, shape};
    ++record.eventCount;
  }

  std::map<std::pair<std::uintptr_t, const void *>, Entry *> calls, launches;
  std::map<std::string_view, Entry *> ranges;
  std::array<Entry *, activityCount> otherCalls{};
  Entry *otherRanges = nullptr, *otherLaunches = nullptr;
  Nanoseconds longestLeftOut = -1;
  std::uint16_t threads = 0;
};

namespace {

/// Never destroyed, since programs make calls from the destructors of their own globals.
Recorder *recorder = nullptr;

template <class Action>
void withRecorder(Action action) noexcept {
  if (!isRecording || thisThread.holdsLock)
    return;
  thisThread.holdsLock = true;
  {
    const std::scoped_lock lock(recorder->mutex);
    action(*recorder);
  }
  thisThread.holdsLock = false;
}

/// The descriptor stays open, for its lock: one process at a time records for a rank.
Record *mapRecord(const std::string &path) {
  const int file = open(path.c_str(), O_RDWR | O_CLOEXEC);
  struct stat status = {};
  if (file < 0)
    return nullptr;
  if (flock(file, LOCK_EX | LOCK_NB) == 0 && fstat(file, &status) == 0 &&
      static_cast<std::size_t>(status.st_size) >= sizeof(Record)) {
    void *memory = mmap(nullptr, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (memory != MAP_FAILED && static_cast<Record *>(memory)->magic == Record::currentMagic)
      return static_cast<Record *>(memory);
    if (memory != MAP_FAILED)
      munmap(memory, status.st_size);
  }
  close(file);
  return nullptr;
}

[[gnu::constructor]] void startRecording() {
  const char *folder = std::getenv(folderVariable), *rank = std::getenv(bootstrap::rankVariable);
  Record *record = folder && rank ? mapRecord(std::string(folder) + "/" + rank) : nullptr;
  if (!record)
    return;
  recorder = new Recorder(*record);
  pthread_atfork(nullptr, nullptr, [] { isRecording = false; });
  isRecording = true;
}

[[gnu::destructor]] void stopRecording() {
  withRecorder([](Recorder &self) {
    self.record.advance(now());
    self.record.isRunning = 0;
  });
}

} // namespace

void Span::begin(Work work, const char *name, const char *site) noexcept {
  withRecorder([&](Recorder &self) { self.begin(*this, work, name, site); });
}

void Span::end() noexcept {
  withRecorder([&](Recorder &self) { self.end(*this); });
  Recorder::pop(*this);
}

void recordBytes(std::uint64_t bytes) noexcept {
  withRecorder([&](Recorder &) { Recorder::addBytes(bytes); });
}

void recordSend(int peer, std::uint64_t bytes) noexcept {
  withRecorder([&](Recorder &self) {
    Recorder::addBytes(bytes);
    if (static_cast<std::uint32_t>(peer) < self.record.ranks) {
      Traffic &traffic = self.record.traffic()[peer];
      ++traffic.messages;
      traffic.bytes += bytes;
    }
  });
}

void recordReceive(const char *function, const char *site, std::uint64_t bytes) noexcept {
  withRecorder([&](Recorder &self) { self.addReceived(function, site, bytes); });
}

Range beginRange(std::string_view name) noexcept {
  Range range;
  withRecorder([&](Recorder &self) { range = self.beginRange(name); });
  return range;
}

void endRange(Range range, Event::Shape shape) noexcept {
  if (range.entry)
    withRecorder([&](Recorder &self) { self.endRange(range, shape); });
}

Entry *countLaunch(const char *kernel, const char *site) noexcept {
  Entry *entry = nullptr;
  withRecorder([&](Recorder &self) { entry = self.countLaunch(kernel, site); });
  return entry;
}

void timeLaunch(Entry *launch, std::size_t stream, Nanoseconds start,
                Nanoseconds duration) noexcept {
  withRecorder([&](Recorder &self) { self.timeLaunch(*launch, stream, start, duration); });
}

} // namespace hpcm::profile
