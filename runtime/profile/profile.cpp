#include "profile/profile.h"

#include <algorithm>
#include <cstdio>
#include <numeric>

namespace hpcm::profile {
namespace {

std::string withUnit(double value, std::initializer_list<const char *> units, double step) {
  const auto *unit = units.begin();
  for (; value >= 999.5 && unit + 1 != units.end(); ++unit)
    value /= step;
  const int decimals = value >= 99.95 || value == 0 ? 0 : value >= 9.995 ? 1 : 2;
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), "%.*f %s", decimals, value, *unit);
  return text.data();
}

} // namespace

double Rank::total() const { return std::reduce(seconds.begin(), seconds.end()); }

double Rank::busy() const { return total() - seconds[static_cast<std::size_t>(Activity::Waiting)]; }

std::size_t Profile::busiestRank() const {
  return std::ranges::max_element(ranks, {}, &Rank::busy) - ranks.begin();
}

double Profile::imbalance() const {
  double sum = 0, recorded = 0;
  for (const Rank &rank : ranks) {
    sum += rank.busy();
    recorded += rank.state != Rank::State::NotRecorded;
  }
  return sum > 0 ? std::max(0.0, ranks[busiestRank()].busy() * recorded / sum - 1) : 0;
}

double Profile::secondsIn(std::size_t activity) const {
  double sum = 0;
  for (const Rank &rank : ranks)
    sum += rank.seconds[activity];
  return sum;
}

double Profile::share(double part) const {
  double sum = 0;
  for (const Rank &rank : ranks)
    sum += rank.total();
  return sum > 0 ? part / sum : 0;
}

std::vector<std::string> Profile::caveats() const {
  std::vector<std::string> sentences;
  const auto among = [&](Rank::State state) {
    const auto count = std::ranges::count(ranks, state, &Rank::state);
    return count ? std::to_string(count) + " of " + std::to_string(ranks.size()) + " ranks" : "";
  };
  if (exitStatus != 0)
    sentences.push_back("The job failed with status " + std::to_string(exitStatus) + ".");
  if (const std::string some = among(Rank::State::NotRecorded); !some.empty())
    sentences.push_back(some + " recorded nothing: their program did not load this runtime.");
  if (const std::string some = among(Rank::State::CutShort); !some.empty())
    sentences.push_back(some + " did not exit normally, and are counted up to the end of the job.");
  std::uint64_t untimed = 0;
  for (const Line &launch : launches)
    untimed += launch.untimedCalls;
  if (untimed != 0)
    sentences.push_back("The time on the GPU lacks " + std::to_string(untimed) +
                        (untimed == 1 ? " launch" : " launches") + " that could not be timed.");
  std::uint64_t leftOut = 0;
  double from = seconds;
  for (const Rank &rank : ranks) {
    leftOut += rank.eventsLeftOut;
    if (rank.eventsLeftOut != 0)
      from = std::min(from, rank.thinnedFrom);
  }
  if (leftOut != 0)
    sentences.push_back("The timeline is whole for the first " + timeText(from) +
                        ", and then leaves out " + std::to_string(leftOut) +
                        " short events. The tables count them all.");
  return sentences;
}

std::string timeText(double seconds) { return withUnit(seconds * 1e6, {"us", "ms", "s"}, 1000); }

std::string bytesText(std::uint64_t bytes) {
  return bytes < 1000
             ? std::to_string(bytes) + " B"
             : withUnit(static_cast<double>(bytes), {"B", "KiB", "MiB", "GiB", "TiB"}, 1024);
}

std::string percentText(double share) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.1f%%", 100 * share);
  return text.data();
}

std::string energyText(double joules, double seconds) {
  return withUnit(joules, {"J", "kJ", "MJ"}, 1000) + ", a mean of " +
         withUnit(joules / seconds, {"W", "kW"}, 1000);
}

} // namespace hpcm::profile
