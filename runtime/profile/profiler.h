// The launcher's side of `hpcm-run --profile`. Failures are std::runtime_error.
#ifndef HPCM_PROFILE_PROFILER_H
#define HPCM_PROFILE_PROFILER_H

#include "profile/profile.h"

#include <filesystem>

namespace hpcm::profile {

class Profiler {
public:
  /// Makes `folder` and the ranks' records, so that a full disk shows before the job starts.
  Profiler(const std::filesystem::path &folder, int ranks);
  Profiler(const Profiler &) = delete;
  ~Profiler();

  /// The value of `folderVariable` for the ranks.
  const std::filesystem::path &recordFolder() const { return records; }

  /// Once the ranks have ended: writes the profile's files, and gives the summary.
  std::string finish(const std::string &command, int exitStatus);

private:
  void makeRecord(int rank) const;
  /// Replaces a file of the folder only once the new one is whole.
  template <class Print>
  void write(const char *name, Print print) const;

  std::filesystem::path given, folder, records;
  std::uint32_t ranks, eventCapacity;
  std::vector<Energy> energyBefore;
  Nanoseconds start = 0;
};

/// For a record that moves to a host with another clock: adds `offset` to its points in time.
void shiftRecord(const std::filesystem::path &path, Nanoseconds offset);

} // namespace hpcm::profile

#endif
