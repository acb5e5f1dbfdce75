// The profile of a whole job, and its forms.
#ifndef HPCM_PROFILE_PROFILE_H
#define HPCM_PROFILE_PROFILE_H

#include "profile/record.h"

#include <optional>
#include <ostream>
#include <string>
#include <vector>

namespace hpcm::profile {

inline constexpr std::array<const char *, activityCount> activityNames = {"compute", "waiting",
                                                                          "copies", "kernels"};

/// Summed over the ranks.
struct Line {
  /// FILE:LINE. Empty for a range, and for a call through a function pointer.
  std::string site;
  std::string name;
  Activity activity = Activity::Compute;
  Entry::Kind kind = Entry::Kind::Call;
  std::uint64_t calls = 0, bytes = 0;
  /// The launches that `seconds` lacks.
  std::uint64_t untimedCalls = 0;
  double seconds = 0, mostSecondsOfARank = 0;
};

struct Rank {
  enum class State { NotRecorded, Finished, CutShort };

  double total() const;
  /// All but waiting.
  double busy() const;

  State state = State::NotRecorded;
  std::array<double, activityCount> seconds{};
  /// The time of its launches on a GPU, which runs beside all the above.
  double deviceSeconds = 0;
  std::uint64_t eventsLeftOut = 0;
  /// Seconds into the job, if events were left out.
  double thinnedFrom = 0;
};

struct Route {
  int from, to;
  Traffic traffic;
};

struct Energy {
  std::string gpu;
  double joules;
};

struct Profile {
  /// The most busy time of a rank over the mean, less 1.
  double imbalance() const;
  std::size_t busiestRank() const;
  /// The part of all the ranks' time, from 0 to 1.
  double share(double part) const;
  double secondsIn(std::size_t activity) const;
  /// What a reader must know to trust the figures, a sentence each.
  std::vector<std::string> caveats() const;

  std::string command;
  int exitStatus = 0;
  double seconds = 0;
  std::vector<Rank> ranks;
  /// The longest first.
  std::vector<Line> lines, ranges, launches;
  std::vector<Route> routes;
  std::vector<Energy> energy;
};

void printSummary(const Profile &profile, std::ostream &out);
void printPage(const Profile &profile, std::ostream &out);
void printJson(const Profile &profile, std::ostream &out);

// For people: three digits and a unit.
std::string timeText(double seconds);
std::string bytesText(std::uint64_t bytes);
std::string percentText(double share);
std::string energyText(double joules, double seconds);

/// Any bytes as a JSON string.
std::string jsonString(std::string_view text);

} // namespace hpcm::profile

#endif
