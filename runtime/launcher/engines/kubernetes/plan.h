// How a job is laid out in pods. The user's hpcm-run and each pod's work it out alike.
#pragma once

#include "launcher/engines/batch/submission.h"

#include <filesystem>

namespace hpcm::launcher::kubernetes {

inline constexpr int coordinatorPort = 7464;
inline constexpr const char *containerName = "ranks";
/// Marks all objects of one command, which a name does not: it may have been taken.
inline constexpr const char *runLabel = "hpcm-run";

struct Plan {
  /// Throws LaunchError for options that Kubernetes cannot honour.
  explicit Plan(const Options &options);

  /// The last pod may have fewer than the others.
  int ranksIn(int pod) const;
  bool isOnVolume(const std::filesystem::path &path) const;
  /// The name of the Secret for --file. With its dot it is no other job's.
  std::string inputsName() const { return name + ".files"; }

  const Options &options;
  /// The value of `runLabel`.
  std::string run;
  /// Of the Job, the Service and the Secret.
  std::string name;
  int ranksPerPod = 1;
  int pods = 1;
  /// The PersistentVolumeClaim, if there is one, and where the pods have it.
  std::string claim;
  std::string mountPath = "/data";
};

} // namespace hpcm::launcher::kubernetes
