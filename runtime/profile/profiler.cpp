#include "profile/profiler.h"

#include "launcher/descriptor.h"
#include "profile/energy.h"
#include "profile/timeline.h"

#include <algorithm>
#include <cstring>
#include <fcntl.h>
#include <fstream>
#include <map>
#include <sstream>

namespace hpcm::profile {
namespace {

namespace fs = std::filesystem;

/// A browser still opens a timeline of this many.
constexpr std::uint32_t eventsOfAJob = 1 << 19;
constexpr std::uint32_t fewestEventsOfARank = 1 << 10, mostEventsOfARank = 1 << 17;

[[noreturn]] void cannotWrite(const fs::path &path, int error) {
  throw std::runtime_error("cannot write the profile to '" + path.string() +
                           "': " + std::strerror(error));
}

double toSeconds(Nanoseconds time) {
  return static_cast<double>(std::max<Nanoseconds>(time, 0)) * 1e-9;
}

/// Sums the ranks' records. A stray write of the program may have hit one, so none is trusted.
class Collector {
public:
  Collector(Profile &profile, Timeline &timeline, Nanoseconds start, Nanoseconds end)
      : profile(profile), timeline(timeline), start(start), end(end) {}

  void add(Record &record) {
    const int number = static_cast<int>(profile.ranks.size());
    Rank &rank = profile.ranks.emplace_back();
    if (record.start == 0)
      return;
    rank.state = record.isRunning ? Rank::State::CutShort : Rank::State::Finished;
    record.close(record.isRunning ? end : record.lastChange);
    std::ranges::transform(record.time, rank.seconds.begin(), toSeconds);
    rank.eventsLeftOut = record.eventsLeftOut;
    rank.thinnedFrom = toSeconds(record.thinnedFrom - start);
    for (int peer = 0; const Traffic &traffic : record.traffic()) {
      if (traffic.messages != 0)
        profile.routes.push_back({number, peer, traffic});
      ++peer;
    }

    std::vector<Line> entries;
    for (const Entry &entry :
         std::span(record.entries).first(std::min(record.entryCount, Record::mostEntries))) {
      entries.push_back(toLine(record, entry));
      if (entry.kind == Entry::Kind::Launch)
        rank.deviceSeconds += entries.back().seconds;
    }
    addLines(entries);
    timeline.addRank(number, entries,
                     record.events().first(std::min(record.eventCount, record.eventCapacity)));
  }

  void finish() {
    const std::array listsByKind = {&profile.lines, &profile.ranges, &profile.launches};
    for (const auto &[key, line] : lines)
      listsByKind[static_cast<std::size_t>(line.kind)]->push_back(line);
    for (std::vector<Line> *list : listsByKind)
      std::ranges::sort(*list, std::greater(), &Line::seconds);
  }

private:
  using Key = std::tuple<Entry::Kind, std::string, std::string, Activity>;

  Line toLine(Record &record, const Entry &entry) const {
    record.text.back() = '\0';
    const auto textAt = [&](std::uint32_t offset) {
      return &record.text[std::min<std::size_t>(offset, record.text.size() - 1)];
    };
    // A rank that was killed between two stores leaves a time that is off by a reading of the
    // clock.
    const auto time = static_cast<Nanoseconds>(entry.time);
    const bool isPossible = time / UINT16_MAX <= end - start;
    return {.site = textAt(entry.site),
            .name = textAt(entry.name),
            .activity = std::min(entry.activity, Activity::Kernels),
            .kind = std::min(entry.kind, Entry::Kind::Launch),
            .calls = entry.calls,
            .bytes = entry.bytes,
            .untimedCalls = entry.kind == Entry::Kind::Launch
                                ? entry.calls - std::min(entry.calls, entry.timedCalls)
                                : 0,
            .seconds = isPossible ? toSeconds(time) : 0};
  }

  /// A line of a header may have an entry for each file that includes it.
  void addLines(std::span<const Line> entries) {
    std::map<Key, double> ofThisRank;
    for (const Line &entry : entries) {
      if (entry.calls == 0)
        continue;
      const Key key{entry.kind, entry.site, entry.name, entry.activity};
      Line &sum = lines.try_emplace(key, Line{entry.site, entry.name, entry.activity, entry.kind})
                      .first->second;
      sum.calls += entry.calls;
      sum.bytes += entry.bytes;
      sum.untimedCalls += entry.untimedCalls;
      sum.seconds += entry.seconds;
      sum.mostSecondsOfARank = std::max(sum.mostSecondsOfARank, ofThisRank[key] += entry.seconds);
    }
  }

  Profile &profile;
  Timeline &timeline;
  Nanoseconds start, end;
  std::map<Key, Line> lines;
};

std::vector<Energy> energySince(const std::vector<Energy> &before) {
  std::vector<Energy> used;
  if (before.empty())
    return used;
  for (const Energy &after : readEnergyCounters())
    if (const auto first = std::ranges::find(before, after.gpu, &Energy::gpu);
        first != before.end() && first->joules <= after.joules)
      used.push_back({after.gpu, after.joules - first->joules});
  return used;
}

} // namespace

void shiftRecord(const fs::path &path, Nanoseconds offset) {
  std::vector<char> bytes(fs::file_size(path));
  const auto size = static_cast<std::streamsize>(bytes.size());
  std::fstream file(path, std::ios::binary | std::ios::in | std::ios::out);
  if (bytes.size() < sizeof(Record) || !file.read(bytes.data(), size))
    return;
  Record &record = *reinterpret_cast<Record *>(bytes.data());
  if (record.start == 0 || Record::sizeFor(record.ranks, record.eventCapacity) != bytes.size())
    return;
  record.start += offset;
  record.lastChange += offset;
  if (record.thinnedFrom != 0)
    record.thinnedFrom += offset;
  for (Entry &entry : record.entries)
    entry.time -= entry.open * static_cast<std::uint64_t>(offset);
  for (Event &event : record.events().first(std::min(record.eventCount, record.eventCapacity)))
    event.start += offset;
  file.seekp(0).write(bytes.data(), size);
}

Profiler::Profiler(const fs::path &given, int ranks)
    : given(given), folder(fs::absolute(given)), ranks(ranks),
      eventCapacity(std::clamp(eventsOfAJob / ranks, fewestEventsOfARank, mostEventsOfARank)) {
  std::error_code error;
  fs::create_directories(folder, error);
  std::string name = folder / ".records-XXXXXX";
  if (error || !mkdtemp(name.data()))
    cannotWrite(given, error ? error.value() : errno);
  records = name;
  try {
    for (int rank = 0; rank < ranks; ++rank)
      makeRecord(rank);
  } catch (...) {
    fs::remove_all(records, error);
    throw;
  }
  energyBefore = readEnergyCounters();
  start = now();
}

Profiler::~Profiler() {
  std::error_code ignored;
  fs::remove_all(records, ignored);
}

void Profiler::makeRecord(int rank) const {
  const fs::path path = records / std::to_string(rank);
  const launcher::Descriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!file)
    cannotWrite(given, errno);
  // Without its blocks, a write to the mapping could kill the rank when the disk fills up.
  if (const int error =
          posix_fallocate(file.get(), 0, static_cast<off_t>(Record::sizeFor(ranks, eventCapacity))))
    cannotWrite(given, error);
  const auto put = [&](auto value, off_t offset) {
    if (pwrite(file.get(), &value, sizeof value, offset) < 0)
      cannotWrite(given, errno);
  };
  put(Record::currentMagic, offsetof(Record, magic));
  put(ranks, offsetof(Record, ranks));
  put(eventCapacity, offsetof(Record, eventCapacity));
}

template <class Print>
void Profiler::write(const char *name, Print print) const {
  std::ofstream out(records / name, std::ios::binary);
  print(out);
  out.close();
  if (!out || std::rename((records / name).c_str(), (folder / name).c_str()) != 0)
    cannotWrite(given / name, errno);
}

std::string Profiler::finish(const std::string &command, int exitStatus) {
  const Nanoseconds end = now();
  Profile profile;
  profile.command = command;
  profile.exitStatus = exitStatus;
  profile.seconds = toSeconds(end - start);
  profile.energy = energySince(energyBefore);

  write("timeline.json", [&](std::ostream &out) {
    Timeline timeline(out, start);
    Collector collector(profile, timeline, start, end);
    std::vector<char> bytes(Record::sizeFor(ranks, eventCapacity));
    Record &record = *reinterpret_cast<Record *>(bytes.data());
    for (std::uint32_t rank = 0; rank < ranks; ++rank) {
      std::ifstream file(records / std::to_string(rank), std::ios::binary);
      const auto read = [&](std::size_t from, std::size_t to) {
        return file.read(bytes.data() + from, static_cast<std::streamsize>(to - from)).good();
      };
      const std::size_t fixed = Record::sizeFor(ranks, 0);
      if (!read(0, fixed) ||
          !read(fixed, Record::sizeFor(ranks, std::min(record.eventCount, eventCapacity))))
        record.start = 0;
      record.ranks = ranks;
      record.eventCapacity = eventCapacity;
      collector.add(record);
    }
    collector.finish();
    timeline.finish();
  });
  write("profile.json", [&](std::ostream &out) { printJson(profile, out); });
  write("profile.html", [&](std::ostream &out) { printPage(profile, out); });

  std::ostringstream summary;
  printSummary(profile, summary);
  summary << "More in " << (given / "profile.html").string() << ", and for Perfetto in "
          << (given / "timeline.json").string() << '\n';
  return summary.str();
}

} // namespace hpcm::profile
