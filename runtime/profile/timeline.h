// timeline.json, in the Trace Event Format, which Perfetto opens. Each rank is a process.
#ifndef HPCM_PROFILE_TIMELINE_H
#define HPCM_PROFILE_TIMELINE_H

#include "profile/profile.h"

namespace hpcm::profile {

class Timeline {
public:
  Timeline(std::ostream &out, Nanoseconds origin);

  /// `entries` has what each event's `entry` names.
  void addRank(int rank, std::span<const Line> entries, std::span<Event> events);
  void finish();

private:
  std::ostream &beginEvent(char phase, int rank, int thread);

  std::ostream &out;
  Nanoseconds origin;
  const char *separator = "\n";
  std::uint64_t overlapping = 0;
};

} // namespace hpcm::profile

#endif
