#include "launcher/local_job.h"

#include "checkpoint/protocol.h"
#include "launcher/local_run.h"
#include "profile/profiler.h"

#include <cstring>
#include <fcntl.h>

namespace hpcm::launcher {
namespace {

/// Otherwise one of our own descriptors would take the number of a closed standard stream.
void openStandardStreams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    if (fcntl(stream, F_GETFD) < 0)
      open("/dev/null", O_RDWR);
}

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

int runToTheEnd(const Options &options) {
  Console console(options.ranks);
  std::optional<Recovery> recovery;
  if (!options.checkpointFolder.empty())
    recovery.emplace(options, console.output, console.errors);
  if (!options.folder.empty() && chdir(options.folder.c_str()) != 0)
    throw LaunchError("cannot enter '" + options.folder + "': " + std::strerror(errno));
  Ending ending;
  do
    ending = runRanks(options, console, recovery ? &*recovery : nullptr);
  while (recovery && recovery->restartsAfter(ending));
  if (!ending.message.empty())
    console.errors.say("hpcm-run: " + ending.message);
  return ending.status;
}

} // namespace

int runLocally(Options options) {
  openStandardStreams();
  std::optional<profile::Profiler> profiler;
  // A job that a rank starts has no part in that rank's profile or checkpoints.
  for (const char *variable :
       {profile::folderVariable, checkpoint::folderVariable, checkpoint::socketVariable})
    unsetenv(variable);
  if (!options.profile.empty()) {
    profiler.emplace(options.profile, options.ranks);
    options.environment.emplace_back(profile::folderVariable, profiler->recordFolder());
  }
  const int status = runToTheEnd(options);
  return profiler ? finishProfile(*profiler, options, status) : status;
}

} // namespace hpcm::launcher
