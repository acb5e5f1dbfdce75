// profile.html.
#include "page/page.h"

#include "profile/profile.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <sstream>

namespace hpcm::profile {
namespace {

using page::escape;

constexpr std::string_view style = R"(
.compute { background: #2f7fc1; } .waiting { background: #e08a1e; }
.copies { background: #9467bd; } .kernels { background: #2e9e6b; }
i { display: inline-block; width: .7rem; height: .7rem; margin-right: .35rem; border-radius: 2px; }
.bar { display: flex; min-width: 8rem; height: 1rem; margin-top: .2rem; }
.wide { width: 40%; }
.beside { display: flex; flex-wrap: wrap; gap: 0 2rem; }
.beside > :first-child { flex: 3 1 34rem; min-width: 0; } .beside > :last-child { flex: 1 1 18rem; }
.scrolls { max-height: 26rem; overflow-y: auto; }
svg { width: 100%; max-width: 24rem; }
svg text { font-size: 13px; fill: var(--faint); }
)";

std::string number(const std::string &text) { return "<td class=number>" + text; }
std::string swatch(std::size_t activity) {
  return std::string("<i class=") + activityNames[activity] + "></i>";
}

void printCards(const Profile &profile, std::ostream &out) {
  out << "<p><code>" << escape(profile.command) << "</code> on " << profile.ranks.size()
      << (profile.ranks.size() == 1 ? " rank" : " ranks") << "</p>\n<div class=cards><div><b>"
      << timeText(profile.seconds) << "</b>from launch to exit</div>";
  for (std::size_t activity = 0; activity < activityCount; ++activity)
    out << "<div><b>" << percentText(profile.share(profile.secondsIn(activity))) << "</b>"
        << swatch(activity) << activityNames[activity] << "</div>";
  out << "<div><b>" << percentText(profile.imbalance()) << "</b>load imbalance</div></div>\n";
  for (const std::string &caveat : profile.caveats())
    out << "<p class=warn>" << escape(caveat) << "</p>\n";
}

void printRanks(const Profile &profile, std::ostream &out) {
  out << "<h2>Ranks</h2>\n<div class=scrolls><table id=ranks><tr><th class=number>Rank<th "
         "class=wide>";
  for (const char *name : activityNames)
    out << "<th class=number>" << name;
  const double longest = std::ranges::max(profile.ranks, {}, &Rank::total).total();
  for (std::size_t index = 0; index < profile.ranks.size(); ++index) {
    const Rank &rank = profile.ranks[index];
    out << "\n<tr>" << number(std::to_string(index)) << "<td><div class=bar>";
    for (std::size_t activity = 0; activity < activityCount && longest > 0; ++activity)
      out << "<span class=" << activityNames[activity] << " title=" << activityNames[activity]
          << " style=\"width:" << percentText(rank.seconds[activity] / longest) << "\"></span>";
    out << "</div>";
    for (const double seconds : rank.seconds)
      out << number(timeText(seconds));
  }
  out << "</table></div>\n<p class=faint>Rank " << profile.busiestRank()
      << " is the busiest. The imbalance is how far its time, less waiting, is above the "
         "mean.</p>\n";
}

void printTimes(const Profile &profile, const Line &line, std::ostream &out) {
  out << number(timeText(line.seconds)) << number(percentText(profile.share(line.seconds)))
      << number(timeText(line.mostSecondsOfARank)) << number(std::to_string(line.calls));
}

void printLines(const Profile &profile, std::ostream &out) {
  constexpr std::string_view times = "<th class=number>Time of all ranks<th class=number>Share"
                                     "<th class=number>Most of one<th class=number>Calls";
  out << "<h2>Source lines <span class=faint>(" << profile.lines.size()
      << ")</span></h2>\n<div class=scrolls><table id=lines><tr><th>Line<th>Call" << times
      << "<th class=number>Bytes";
  for (const Line &line : profile.lines) {
    out << "\n<tr><td><code>" << escape(line.site.empty() ? "unknown" : line.site) << "</code><td>"
        << swatch(static_cast<std::size_t>(line.activity)) << "<code>" << escape(line.name)
        << "</code>";
    printTimes(profile, line, out);
    out << number(line.bytes ? bytesText(line.bytes) : "");
  }
  out << "</table></div>\n";
  if (!profile.launches.empty()) {
    out << "<h2>Kernels on the GPU</h2>\n<div class=scrolls><table "
           "id=launches><tr><th>Line<th>Kernel"
        << times;
    for (const Line &launch : profile.launches) {
      out << "\n<tr><td><code>" << escape(launch.site.empty() ? "unknown" : launch.site)
          << "</code><td><code>" << escape(launch.name) << "</code>";
      printTimes(profile, launch, out);
    }
    out << "</table></div>\n<p class=faint>This is the device's time, which runs beside the "
           "ranks' own.</p>\n";
  }
  if (profile.ranges.empty())
    return;
  out << "<h2>NVTX ranges</h2>\n<div class=scrolls><table id=ranges><tr><th>Name" << times;
  for (const Line &range : profile.ranges) {
    out << "\n<tr><td>" << escape(range.name);
    printTimes(profile, range, out);
  }
  out << "</table></div>\n";
}

void printTraffic(const Profile &profile, std::ostream &out) {
  out << "<h2>Traffic</h2>\n";
  if (profile.routes.empty()) {
    out << "<p>No message was sent.</p>\n";
    return;
  }
  constexpr int mostCells = 64, mostLabels = 8, margin = 48;
  constexpr double side = 320;
  const int ranks = static_cast<int>(profile.ranks.size());
  const int perCell = (ranks + mostCells - 1) / mostCells, cells = (ranks + perCell - 1) / perCell;
  const double width = side / cells;
  std::map<std::pair<int, int>, Traffic> sums;
  std::uint64_t most = 1;
  for (const Route &route : profile.routes) {
    Traffic &sum = sums[{route.from / perCell, route.to / perCell}];
    sum.messages += route.traffic.messages;
    most = std::max(most, sum.bytes += route.traffic.bytes);
  }
  const auto name = [&](int cell) {
    const int first = cell * perCell, last = std::min(ranks, first + perCell) - 1;
    return first == last ? "rank " + std::to_string(first)
                         : "ranks " + std::to_string(first) + " to " + std::to_string(last);
  };
  out << "<svg id=traffic role=img aria-label=\"Bytes from each rank to each\" viewBox=\""
      << -margin << ' ' << -margin << ' ' << side + margin + 8 << ' ' << side + margin
      << "\" text-anchor=middle><rect width=" << side << " height=" << side
      << " style=\"fill:var(--panel)\"/><text x=" << side / 2
      << " y=-30>to rank</text><text transform=\"rotate(-90)\" x=" << -side / 2
      << " y=-36>from rank</text>\n";
  for (int cell = 0; cell < cells; cell += (cells + mostLabels - 1) / mostLabels)
    out << "<text y=-8 x=" << (cell + 0.5) * width << '>' << cell * perCell
        << "</text><text text-anchor=end x=-4 dy=4 y=" << (cell + 0.5) * width << '>'
        << cell * perCell << "</text>\n";
  for (const auto &[cell, sum] : sums)
    out << "<rect fill=#c8381f x=" << cell.second * width << " y=" << cell.first * width
        << " width=" << width << " height=" << width << " opacity="
        << 0.08 + 0.92 * std::sqrt(static_cast<double>(sum.bytes) / static_cast<double>(most))
        << "><title>" << name(cell.first) << " &#8594; " << name(cell.second) << ": "
        << bytesText(sum.bytes) << " in " << sum.messages
        << (sum.messages == 1 ? " message" : " messages") << "</title></rect>\n";
  out << "</svg>\n<p class=faint>The strongest cell is " << bytesText(most)
      << "; colour follows the square root. Point at a cell for its figures. The messages inside "
         "collectives count too.</p>\n";
}

void printEnergy(const Profile &profile, std::ostream &out) {
  out << "<h2>GPU energy</h2>\n";
  if (profile.energy.empty())
    out << "<p>No GPU of this host offers an energy counter through NVML or ROCm SMI.</p>\n";
  for (const Energy &each : profile.energy)
    out << "<p>" << escape(each.gpu) << ": " << energyText(each.joules, profile.seconds)
        << ", whoever used it</p>\n";
}

} // namespace

void printPage(const Profile &profile, std::ostream &out) {
  std::ostringstream body;
  printCards(profile, body);
  body << "<div class=beside><section>";
  printRanks(profile, body);
  body << "</section><section>";
  printTraffic(profile, body);
  body << "</section></div>\n";
  printLines(profile, body);
  printEnergy(profile, body);
  body << "<h2>Timeline</h2>\n<p>Open <code>timeline.json</code>, beside this page, in "
          "Perfetto.</p>\n";
  out << page::document("Profile", style, body.str());
}

} // namespace hpcm::profile
