#include "launcher/engines/kubernetes/cluster_job.h"

#include "launcher/ending.h"
#include "launcher/engines/kubernetes/kubectl.h"
#include "launcher/engines/kubernetes/pod_log.h"

#include <algorithm>
#include <set>

namespace hpcm::launcher::kubernetes {
namespace {

using namespace std::chrono_literals;

class ClusterJob {
public:
  explicit ClusterJob(const Plan &plan) : plan(plan), vigil(plan.options), kubectl(plan) {
    kubectl.create();
    vigil.say("created Kubernetes job " + plan.name);
  }

  int follow() {
    while (!isOver()) {
      vigil.pause(log ? log->descriptor() : -1);
      if (log)
        log->relay();
      if (!vigil.isTimeToAsk())
        continue;
      if (vigil.stopStatus() && !isRemoved)
        remove();
      if (vigil.isImpatient())
        break;
      look();
    }
    if (!isRemoved)
      remove();
    if (vigil.stopStatus())
      return *vigil.stopStatus();
    // Any other status is the program's, and pod 0 has explained it.
    const bool wasCutShort =
        !status || status == preemptedStatus || status == 128 + SIGTERM || status == 128 + SIGKILL;
    if (!job.failure.empty() && wasCutShort)
      vigil.say("Kubernetes job " + plan.name + " has failed: " + job.failure);
    else if (!job.exists && !status)
      vigil.say("Kubernetes job " + plan.name + " has been deleted");
    return status.value_or(job.exists && job.failure.empty() ? 0 : 1);
  }

private:
  bool isOver() const { return hasLooked && !log && (status == 0 || job.hasEnded || !job.exists); }

  void remove() {
    const batch::Answer answer = kubectl.remove();
    vigil.note(answer);
    isRemoved = answer.succeeded;
  }

  void look() {
    const batch::Answer answer = kubectl.look(job);
    vigil.note(answer);
    if (!answer.succeeded)
      return;
    hasLooked = true;
    for (const PodState &pod : job.pods)
      if (!pod.trouble.empty())
        sayOnce("pod " + pod.name + ": " + pod.trouble);
    if (job.exists && job.pods.empty() && followed.empty() &&
        std::chrono::steady_clock::now() - created > 15s)
      sayOnce("the job has no pod yet; to see why, run: kubectl describe job " + plan.name);
    followCoordinator();
  }

  /// Each pod that has had index 0 is followed to its end, one after the other.
  void followCoordinator() {
    if (log) {
      const auto pod = std::ranges::find(job.pods, current, &PodState::name);
      const bool isGone = pod == job.pods.end();
      if (!isGone && pod->hasEnded)
        status = pod->exitStatus;
      if (!isGone)
        log->connect(pod->hasEnded);
      if (log->descriptor() >= 0)
        return;
      log.reset();
    }
    for (const PodState &pod : job.pods) {
      if (!pod.isCoordinator || !pod.hasStarted || !followed.insert(pod.name).second)
        continue;
      current = pod.name;
      status = pod.hasEnded ? pod.exitStatus : std::nullopt;
      log.emplace(kubectl.logCommand(current), vigil);
      log->connect(pod.hasEnded);
      return;
    }
  }

  void sayOnce(const std::string &message) {
    if (said.insert(message).second)
      vigil.say(message);
  }

  const Plan &plan;
  batch::Vigil vigil;
  const Kubectl kubectl;
  const std::chrono::steady_clock::time_point created = std::chrono::steady_clock::now();
  JobState job;
  bool hasLooked = false;
  bool isRemoved = false;
  std::set<std::string> said;
  std::set<std::string> followed;
  /// The last of those, its log until that is over, and how it has ended.
  std::string current;
  std::optional<PodLog> log;
  std::optional<int> status;
};

} // namespace

int runInCluster(const Plan &plan) { return ClusterJob(plan).follow(); }

} // namespace hpcm::launcher::kubernetes
