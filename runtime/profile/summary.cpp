// The profile at a terminal.
#include "profile/profile.h"

#include <algorithm>
#include <iomanip>
#include <numeric>

namespace hpcm::profile {
namespace {

constexpr std::size_t mostRanks = 8, mostLines = 10, mostRanges = 5;

/// A name must not steer the terminal.
std::string printable(std::string text) {
  std::ranges::replace_if(text, [](unsigned char each) { return each < ' ' || each == 0x7f; }, '?');
  return text;
}

void printRanks(const Profile &profile, std::ostream &out) {
  std::vector<std::size_t> shown(profile.ranks.size());
  std::iota(shown.begin(), shown.end(), 0);
  if (shown.size() > mostRanks) {
    std::ranges::sort(shown, std::greater(), [&](auto rank) { return profile.ranks[rank].busy(); });
    shown.erase(shown.begin() + mostRanks / 2, shown.end() - mostRanks / 2);
    out << "The busiest ranks, and the least busy:\n";
  }
  out << std::setw(10) << "rank";
  for (const char *name : activityNames)
    out << std::setw(10) << name;
  for (const std::size_t rank : shown) {
    out << '\n' << std::setw(10) << rank;
    for (const double seconds : profile.ranks[rank].seconds)
      out << std::setw(10) << timeText(seconds);
  }
  out << '\n' << std::setw(10) << "all";
  for (std::size_t activity = 0; activity < activityCount; ++activity)
    out << std::setw(10) << percentText(profile.share(profile.secondsIn(activity)));
  out << '\n';
  if (profile.ranks.size() > 1)
    out << "Load imbalance: " << percentText(profile.imbalance()) << "; rank "
        << profile.busiestRank() << " is the busiest\n";
}

void printLines(const Profile &profile, std::span<const Line> lines, std::size_t most,
                const char *heading, std::ostream &out) {
  if (lines.empty())
    return;
  out << '\n';
  for (const char *name : {"time", "share", "calls", "bytes"})
    out << std::setw(10) << name;
  out << "  " << heading << '\n';
  for (const Line &line : lines.first(std::min(most, lines.size())))
    out << std::setw(10) << timeText(line.seconds) << std::setw(10)
        << percentText(profile.share(line.seconds)) << ' ' << std::setw(9) << line.calls
        << std::setw(10) << (line.bytes ? bytesText(line.bytes) : "") << "  "
        << printable(line.site.empty() ? line.name : line.site + " " + line.name) << '\n';
}

} // namespace

void printSummary(const Profile &profile, std::ostream &out) {
  out << "\nProfile of " << printable(profile.command) << ": " << timeText(profile.seconds) << '\n';
  printRanks(profile, out);
  printLines(profile, profile.lines, mostLines, "line", out);
  printLines(profile, profile.launches, mostLines, "kernel, timed on the GPU", out);
  printLines(profile, profile.ranges, mostRanges, "NVTX range", out);
  out << '\n';
  if (!profile.routes.empty()) {
    const Route &heaviest = *std::ranges::max_element(
        profile.routes, {}, [](const Route &route) { return route.traffic.bytes; });
    out << "Most traffic: " << bytesText(heaviest.traffic.bytes) << " from rank " << heaviest.from
        << " to rank " << heaviest.to << '\n';
  }
  for (const Energy &each : profile.energy)
    out << "Energy of " << printable(each.gpu) << ": " << energyText(each.joules, profile.seconds)
        << '\n';
  for (const std::string &caveat : profile.caveats())
    out << caveat << '\n';
}

} // namespace hpcm::profile
