// --on kubernetes. Every pod runs the user's command again. Pod 0 coordinates and has an agent
// beside it; each other pod is an agent. Kubernetes replaces pods, and agents rejoin.
#include "launcher/engine.h"

#include "launcher/engines/kubernetes/cluster_job.h"
#include "launcher/engines/kubernetes/manifest.h"
#include "launcher/engines/kubernetes/pod_log.h"
#include "launcher/engines/kubernetes/unpacking.h"

#include <algorithm>
#include <cstdio>
#include <cstring>

namespace hpcm::launcher::kubernetes {
namespace {

std::string podVariable(const char *name) {
  const char *value = std::getenv(name);
  if (!value)
    throw LaunchError(std::string(name) + " is not set, as it is in the pods of a job");
  return value;
}

class KubernetesEngine final : public Engine {
public:
  explicit KubernetesEngine(const Options &options) : options(options), plan(options) {}

  std::optional<int> submit() override {
    if (options.isDryRun)
      return std::fputs(manifest(plan).c_str(), stdout) < 0 || std::fflush(stdout) != 0;
    const std::optional<std::string> role = batch::engineOption(options, batch::roleOption);
    if (!role)
      return runInCluster(plan);
    if (role == "coordinator") {
      if (!options.files.empty())
        unpackInputs(plan);
      return std::nullopt;
    }
    const int index =
        parseCount("JOB_COMPLETION_INDEX", podVariable("JOB_COMPLETION_INDEX"), 0, plan.pods - 1);
    if (index != 0)
      becomeAgent(index);
    batch::Words command{ownExecutable()};
    batch::append(command, options.arguments);
    std::ranges::replace(command.begin(), command.end() - std::ssize(options.command),
                         std::string("role=pod"), std::string("role=coordinator"));
    return runWithMarkedErrors(command);
  }

  Meeting meeting() override { return {"", coordinatorPort, podVariable(secretVariable)}; }

  int start(const Meeting &agreed, int, int most) override {
    secret = agreed.secret;
    startOwnAgent();
    return most;
  }

  void replace(const std::string &agent) override {
    if (agent != agentName(0))
      return;
    ownAgent->signal(SIGKILL);
    startOwnAgent();
  }

  bool resumesAfterPreemption() override { return true; }

private:
  std::string agentName(int pod) const { return plan.name + '-' + std::to_string(pod); }

  batch::Words agentCommand(int pod, const std::string &host) const {
    const std::string coordinator = host + ':' + std::to_string(coordinatorPort);
    const std::string ranks = std::to_string(plan.ranksIn(pod));
    return {ownExecutable(), "--agent", coordinator, "--name", agentName(pod), "--ranks", ranks};
  }

  void startOwnAgent() {
    ownAgent.emplace(agentCommand(0, "127.0.0.1"),
                     batch::Child::Setting{.environment = {{secretVariable, secret}}});
  }

  [[noreturn]] void becomeAgent(int pod) const {
    batch::Words command = agentCommand(pod, agentName(0) + '.' + plan.name);
    command.emplace_back("--rejoin");
    batch::execute(command);
    throw LaunchError(std::string("cannot start the agent: ") + std::strerror(errno), 1);
  }

  const Options &options;
  const Plan plan;
  std::string secret;
  std::optional<batch::Child> ownAgent;
};

const EngineEntry entry("kubernetes", makeEngine<KubernetesEngine>);

} // namespace
} // namespace hpcm::launcher::kubernetes
