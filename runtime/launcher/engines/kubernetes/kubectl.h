// The user's kubectl, which knows the cluster and the credentials, applied to one job.
#pragma once

#include "launcher/engines/kubernetes/plan.h"

namespace hpcm::launcher::kubernetes {

struct PodState {
  std::string name;
  bool isCoordinator = false;
  /// Its container has started, and so has a log.
  bool hasStarted = false;
  bool hasEnded = false;
  /// An ended pod has none if its container never ran, or its node was lost.
  std::optional<int> exitStatus;
  /// What keeps it from running or has ended it, if that is out of the ordinary.
  std::string trouble;
};

struct JobState {
  bool exists = false;
  bool hasEnded = false;
  /// Empty unless it has failed.
  std::string failure;
  /// The oldest comes first.
  std::vector<PodState> pods;
};

class Kubectl {
public:
  explicit Kubectl(const Plan &plan) : plan(plan) {}

  /// Creates all of the job's objects or none. Throws LaunchError.
  void create() const;
  /// Does not wait for the pods to end.
  batch::Answer remove() const;
  /// Leaves `state` as it was unless the answer is a success.
  batch::Answer look(JobState &state) const;
  batch::Words logCommand(const std::string &pod) const;

private:
  batch::Words command(const batch::Words &words) const;
  std::string selector() const;

  const Plan &plan;
};

} // namespace hpcm::launcher::kubernetes
