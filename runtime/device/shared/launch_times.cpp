// Times each launch between two events in its stream, and reads them once they have passed.
#include "device/shared/launch_times.h"

#include "device/shared/errors.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

namespace hpcm::device {

using profile::Nanoseconds;

struct LaunchInFlight {
  profile::Entry *line = nullptr;
  std::size_t lane = 0;
  hpcmEvent_t start = nullptr, end = nullptr;
  Nanoseconds issued = 0;
  // How many resets its lane had seen.
  unsigned epoch = 0;
};

namespace {

constexpr std::size_t mostInFlight = 4096, mostLanes = 64;
static_assert(mostLanes <= profile::Event::mostStreams);

// Leaves the thread's last error as it was, whatever the calls in its scope return.
class KeptError {
public:
  KeptError() = default;
  KeptError(const KeptError &) = delete;
  ~KeptError() {
    // The vendor's record can be cleared and not set, so the earlier error moves to ours.
    if (backend::peekAtLastError() != before) {
      backend::getLastError();
      noteError(before);
    }
  }

private:
  hpcmError_t before = backend::peekAtLastError();
};

// A library may be capturing a stream without our knowledge. In this mode, queries leave it alone.
class RelaxedCapture {
public:
  RelaxedCapture() { backend::exchangeCaptureMode(mode); }
  RelaxedCapture(const RelaxedCapture &) = delete;
  ~RelaxedCapture() { backend::exchangeCaptureMode(mode); }

private:
  hpcmStreamCaptureMode mode = hpcmStreamCaptureModeRelaxed;
};

struct Place {
  int device = 0;
  hpcmStream_t stream = nullptr;
  // Only for the handle that names another stream in each thread.
  std::thread::id thread;

  bool operator==(const Place &) const = default;
};

// The launches of one stream, which finish in order. It is a track of the timeline.
struct Lane {
  Place place;
  std::deque<LaunchInFlight> queued;
  // Those that have begun and are not yet queued.
  unsigned open = 0;
  unsigned epoch = 0;
  // The end of the last launch that was read, and when that was by the host's clock.
  hpcmEvent_t lastEnd = nullptr;
  Nanoseconds lastEndTime = 0;
};

std::optional<Nanoseconds> timeBetween(hpcmEvent_t first, hpcmEvent_t second) {
  float milliseconds = 0;
  if (!first || backend::eventElapsedTime(&milliseconds, first, second) != hpcmSuccess)
    return std::nullopt;
  return static_cast<Nanoseconds>(std::max(milliseconds, 0.0F) * 1e6);
}

// The caller of each function holds the lock, and keeps the last error.
class Timer {
public:
  std::unique_ptr<LaunchInFlight> begin(profile::Entry *line, hpcmStream_t stream) {
    Place place{0, stream, {}};
    if (stream == hpcmStreamPerThread)
      place.thread = std::this_thread::get_id();
    collect();
    if (captures > 0 || inFlight >= mostInFlight ||
        backend::getDevice(&place.device) != hpcmSuccess)
      return nullptr;
    Lane *lane = laneFor(place);
    if (!lane)
      return nullptr;
    auto launch = std::make_unique<LaunchInFlight>(
        LaunchInFlight{line, static_cast<std::size_t>(lane - lanes.data()), takeEvent(place.device),
                       takeEvent(place.device), profile::now(), lane->epoch});
    ++inFlight;
    if (!launch->start || !launch->end ||
        backend::eventRecord(launch->start, stream) != hpcmSuccess) {
      discard(*launch);
      return nullptr;
    }
    ++lane->open;
    return launch;
  }

  void end(const LaunchInFlight &launch) {
    Lane &lane = lanes[launch.lane];
    --lane.open;
    if (launch.epoch != lane.epoch) {
      --inFlight;
      return;
    }
    // The rest of the launch's expression may have begun a capture, which the event would join.
    const bool isCaptured = captures > 0 && backend::isCapturing(lane.place.stream);
    if (!isCaptured && backend::eventRecord(launch.end, lane.place.stream) == hpcmSuccess)
      lane.queued.push_back(launch);
    else
      discard(launch);
  }

  void collect() {
    if (captures > 0 || inFlight == 0)
      return;
    const RelaxedCapture relaxed;
    for (Lane &lane : lanes)
      for (; !lane.queued.empty(); lane.queued.pop_front()) {
        LaunchInFlight &launch = lane.queued.front();
        const hpcmError_t state = backend::eventQuery(launch.end);
        if (state == hpcmErrorNotReady)
          break;
        if (state == hpcmSuccess)
          read(lane, launch);
        discard(launch);
      }
  }

  void drop(int device) {
    collect();
    for (Lane &lane : lanes)
      if (lane.place.device == device) {
        inFlight -= lane.queued.size();
        lane.queued.clear();
        lane.lastEnd = nullptr;
        ++lane.epoch;
      }
    spare.erase(device);
  }

  std::mutex mutex;
  int captures = 0;
  // Read without the lock, so that calls of a program with nothing in flight take none.
  std::atomic<std::size_t> inFlight = 0;

private:
  Lane *laneFor(const Place &place) {
    if (const auto own = std::ranges::find(lanes, place, &Lane::place); own != lanes.end())
      return &*own;
    if (lanes.size() < mostLanes)
      return &lanes.emplace_back(Lane{.place = place, .queued = {}});
    const auto idle = std::ranges::find_if(
        lanes, [](const Lane &lane) { return lane.queued.empty() && lane.open == 0; });
    if (idle == lanes.end())
      return nullptr;
    giveBack(idle->place.device, std::exchange(idle->lastEnd, nullptr));
    idle->place = place;
    return &*idle;
  }

  // Reading the device's clock would take a wait. But a kernel starts after it was issued, ends
  // before now, and has a known distance from the one before it.
  static void read(Lane &lane, LaunchInFlight &launch) {
    const std::optional duration = timeBetween(launch.start, launch.end);
    if (!duration)
      return;
    Nanoseconds start = lane.lastEndTime + timeBetween(lane.lastEnd, launch.start).value_or(0);
    start =
        std::max({std::min(start, profile::now() - *duration), launch.issued, lane.lastEndTime});
    profile::timeLaunch(launch.line, launch.lane, start, *duration);
    lane.lastEndTime = start + *duration;
    std::swap(lane.lastEnd, launch.end);
  }

  hpcmEvent_t takeEvent(int device) {
    hpcmEvent_t event = nullptr;
    std::vector<hpcmEvent_t> &events = spare[device];
    if (events.empty())
      return backend::eventCreateWithFlags(&event, hpcmEventDefault) == hpcmSuccess ? event
                                                                                    : nullptr;
    event = events.back();
    events.pop_back();
    return event;
  }

  void giveBack(int device, hpcmEvent_t event) {
    if (event)
      spare[device].push_back(event);
  }

  void discard(const LaunchInFlight &launch) {
    for (hpcmEvent_t event : {launch.start, launch.end})
      giveBack(lanes[launch.lane].place.device, event);
    --inFlight;
  }

  std::vector<Lane> lanes;
  // An event serves only the device that it was made on.
  std::map<int, std::vector<hpcmEvent_t>> spare;
};

// Never destroyed, since programs make calls from the destructors of their own globals.
Timer &timer() {
  static auto *const instance = new Timer;
  return *instance;
}

template <class Action>
void withTimer(Action action) {
  const KeptError kept;
  const std::scoped_lock lock(timer().mutex);
  action(timer());
}

} // namespace

LaunchInFlight *beginLaunch(const char *site, const char *kernel, hpcmStream_t stream) noexcept {
  if (!timesLaunches())
    return nullptr;
  std::unique_ptr<LaunchInFlight> launch;
  withTimer([&](Timer &self) {
    // A captured launch only describes a node of a graph.
    if (backend::isCapturing(stream))
      return;
    if (profile::Entry *line = profile::countLaunch(kernel, site))
      launch = self.begin(line, stream);
  });
  // The vendor's runtime has started by now, so its own handler runs after this one.
  static std::once_flag once;
  std::call_once(once, [] {
    std::atexit([] {
      if (timesLaunches())
        collectLaunchTimes();
    });
  });
  return launch.release();
}

void endLaunch(LaunchInFlight *launch) noexcept {
  const std::unique_ptr<LaunchInFlight> owned(launch);
  withTimer([&](Timer &self) { self.end(*owned); });
}

void collectLaunchTimes() noexcept {
  if (timer().inFlight != 0)
    withTimer([](Timer &self) { self.collect(); });
}

void dropLaunchEvents(int device) noexcept {
  withTimer([&](Timer &self) { self.drop(device); });
}

// For as long as the call lasts it counts as a capture, so that no other thread's query meets it.
CaptureChange::CaptureChange(hpcmStream_t stream) noexcept : stream(stream) {
  if (timesLaunches())
    withTimer([&](Timer &self) {
      self.collect();
      wasCapturing = backend::isCapturing(stream);
      ++self.captures;
    });
}

CaptureChange::~CaptureChange() {
  if (timesLaunches())
    withTimer([&](Timer &self) {
      self.captures = std::max(0, self.captures - 1 + backend::isCapturing(stream) - wasCapturing);
    });
}

} // namespace hpcm::device
