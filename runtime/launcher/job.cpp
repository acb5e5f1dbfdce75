#include "launcher/job.h"

#include "checkpoint/protocol.h"
#include "launcher/hosts/cluster.h"
#include "launcher/local_ranks.h"
#include "profile/profiler.h"

#include <cstring>
#include <fcntl.h>

namespace hpcm::launcher {
namespace {

int finishProfile(profile::Profiler &profiler, const Options &options, int status) {
  std::string command;
  for (const std::string &word : options.command)
    command += (command.empty() ? "" : " ") + word;
  try {
    std::fputs(profiler.finish(command, status).c_str(), stderr);
    return status;
  } catch (const std::runtime_error &error) {
    throw LaunchError(error.what(), status != 0 ? status : 1);
  }
}

Ending runHere(const Options &options, Console &console, Recovery *recovery) {
  LocalRanks ranks(options, seatHere(options.ranks), console.signals.before,
                   recovery ? std::optional(recovery->prepareRun()) : std::nullopt);
  return runRanks(options, console, recovery, ranks);
}

/// `cluster` is null for a job on this host.
int runToTheEnd(const Options &options, Cluster *cluster) {
  Console console(options.ranks);
  std::optional<Recovery> recovery;
  if (!options.checkpointFolder.empty())
    recovery.emplace(options, console.output, console.errors);
  if (!options.folder.empty() && chdir(options.folder.c_str()) != 0)
    throw LaunchError("cannot enter '" + options.folder + "': " + std::strerror(errno));
  Ending ending;
  const auto mayResume = [&] {
    return cluster && !console.isTerminated && cluster->resumesAfterPreemption();
  };
  Recovery *const saver = recovery ? &*recovery : nullptr;
  do
    ending = cluster ? cluster->run(console, saver) : runHere(options, console, saver);
  while (recovery && recovery->restartsAfter(ending, mayResume));
  if (cluster && recovery)
    cluster->mirror(*recovery);
  if (cluster)
    cluster->dismiss(ending);
  if (!ending.message.empty())
    console.errors.say("hpcm-run: " + ending.message);
  return ending.status;
}

} // namespace

void openStandardStreams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    if (fcntl(stream, F_GETFD) < 0)
      open("/dev/null", O_RDWR);
}

int runJob(const Options &given) {
  // A job that a rank starts has no part in that rank's profile or checkpoints.
  for (const char *variable : {profile::folderVariable, checkpoint::folderVariable,
                               checkpoint::socketVariable, checkpoint::carriedVariable})
    unsetenv(variable);
  Options options = given;
  std::unique_ptr<Engine> engine;
  std::optional<Cluster> cluster;
  if (given.engine != "local") {
    engine = chooseEngine(given);
    if (const std::optional<int> status = engine->submit())
      return *status;
    cluster.emplace(options, *engine);
  }
  std::optional<profile::Profiler> profiler;
  if (!options.profile.empty()) {
    profiler.emplace(options.profile, options.ranks);
    options.environment.emplace_back(profile::folderVariable, profiler->recordFolder());
  }
  const int status = runToTheEnd(options, cluster ? &*cluster : nullptr);
  return profiler ? finishProfile(*profiler, options, status) : status;
}

} // namespace hpcm::launcher
