// --on slurm. Each task of one step is an agent for one rank, so that Slurm deals out cores and
// GPUs as it does for any MPI program.
#include "launcher/engine.h"

#include "bootstrap/job.h"
#include "launcher/engines/slurm/batch_job.h"
#include "launcher/engines/slurm/request.h"

#include <algorithm>
#include <cstdio>
#include <sstream>

namespace hpcm::launcher::slurm {
namespace {

using namespace std::chrono_literals;

/// Adds up a list such as "8(x2),4".
int totalIn(const char *variable) {
  const char *text = std::getenv(variable);
  std::istringstream entries(text ? text : "");
  long total = 0;
  for (std::string entry; std::getline(entries, entry, ',');) {
    char *rest = nullptr;
    const long count = std::strtol(entry.c_str(), &rest, 10);
    total += count * (*rest == '(' && rest[1] == 'x' ? std::strtol(rest + 2, nullptr, 10) : 1);
  }
  return static_cast<int>(total);
}

class SlurmEngine final : public Engine {
public:
  explicit SlurmEngine(const Options &options) : options(options) { checkOptions(options); }

  ~SlurmEngine() override {
    // The agents have been dismissed. Slurm would record a step that is cut short as cancelled.
    if (step)
      step->wait(5s);
  }

  std::optional<int> submit() override {
    if (options.isDryRun)
      return std::fputs(batchScript(options).c_str(), stdout) < 0 || std::fflush(stdout) != 0;
    if (!std::getenv("SLURM_JOB_ID"))
      return runAsBatchJob(options);
    return std::nullopt;
  }

  int start(const Meeting &agreed, int least, int most) override {
    meetingPlace = agreed;
    const int room = options.cpusPerRank > 0
                         ? totalIn("SLURM_JOB_CPUS_PER_NODE") / options.cpusPerRank
                         : totalIn("SLURM_TASKS_PER_NODE");
    ranks = std::clamp(room, least, most);
    startStep();
    return ranks;
  }

  /// A task cannot be added to a step, and every rank restarts anyway. So all are replaced.
  void replace(const std::string &agent) override {
    if (agent.starts_with(stepName()) && !std::exchange(isEnding, true))
      step->signal(SIGTERM);
  }

  Remedy lacks(int missing, bootstrap::Seconds waited) override {
    const std::optional<int> status = step->wait();
    if (status && !isEnding)
      throw LaunchError("srun has ended with status " + std::to_string(*status) +
                            " before the ranks could start",
                        1);
    if (status)
      startStep();
    return Engine::lacks(missing, waited);
  }

private:
  std::string stepName() const { return "step" + std::to_string(steps) + "-task"; }

  void startStep() {
    ++steps;
    isEnding = false;
    std::string host = options.address.empty() ? bootstrap::hostName() : options.address;
    if (host.find(':') != std::string::npos && !host.starts_with('['))
      host = '[' + host + ']';
    batch::Words command{"srun", "--job-name=" + batch::plainName(options)};
    batch::append(command, stepOptions(options, ranks));
    // The coordinator decides when the job is over, whatever the site's defaults are.
    batch::append(command, {"--quiet", "--mpi=none", "--input=none", "--export=ALL",
                            "--kill-on-bad-exit=0", "--wait=0"});
    batch::append(command,
                  {"/bin/sh", "-c", R"(exec "$@$SLURM_PROCID")", "sh", ownExecutable(), "--agent",
                   host + ':' + std::to_string(meetingPlace.port), "--name", stepName()});
    step.emplace(command,
                 batch::Child::Setting{.output = STDERR_FILENO,
                                       .environment = {{secretVariable, meetingPlace.secret}}});
  }

  const Options &options;
  Meeting meetingPlace;
  int ranks = 0;
  int steps = 0;
  std::optional<batch::Child> step;
  bool isEnding = false;
};

const EngineEntry entry("slurm", makeEngine<SlurmEngine>);

} // namespace
} // namespace hpcm::launcher::slurm
