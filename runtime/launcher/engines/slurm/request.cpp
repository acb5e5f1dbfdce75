#include "launcher/engines/slurm/request.h"

#include "launcher/ending.h"
#include "launcher/engine.h"

#include <algorithm>
#include <set>

namespace hpcm::launcher::slurm {
namespace {

using batch::Words;

/// Every engine option that is not ours is Slurm's.
Words usersOptions(const Options &options) {
  Words words;
  for (const auto &[name, value] : options.engineOptions)
    if (name != batch::roleOption && name != "grace" && name != "requeues")
      words.push_back("--" + name + (value.empty() ? "" : "=" + value));
  return words;
}

Words taskOptions(const Options &options, int ranks) {
  Words words{"--ntasks=" + std::to_string(ranks)};
  if (options.cpusPerRank > 0)
    words.push_back("--cpus-per-task=" + std::to_string(options.cpusPerRank));
  if (options.gpusPerRank > 0)
    words.push_back("--gpus-per-task=" + std::to_string(options.gpusPerRank));
  if (options.memoryPerRank > 0) {
    const std::uint64_t unit = static_cast<std::uint64_t>(std::max(options.cpusPerRank, 1)) << 20;
    words.push_back("--mem-per-cpu=" + std::to_string((options.memoryPerRank + unit - 1) / unit) +
                    "M");
  }
  return words;
}

std::string shellWord(const std::string &word) {
  const auto isPlain = [](unsigned char letter) {
    return std::isalnum(letter) || std::string_view("-_./=:,+").find(letter) != std::string::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, isPlain))
    return word;
  std::string text = "'";
  for (const char letter : word)
    // sbatch refuses a script in which a newline follows a carriage return.
    text += letter == '\'' ? "'\\''" : letter == '\r' ? "\r''" : std::string(1, letter);
  return text + "'";
}

/// sbatch splits these lines itself. It knows quotes and backslashes, and expands nothing.
std::string directive(const std::string &option) {
  if (option.find_first_of(" \"'\\#") == std::string::npos)
    return "#SBATCH " + option + '\n';
  std::string text = "#SBATCH \"";
  for (const char letter : option) {
    if (letter == '"' || letter == '\\')
      text += '\\';
    text += letter;
  }
  return text + "\"\n";
}

/// A job that is no longer running has been cancelled, or Slurm has requeued it already.
std::string withRequeue(const Options &options, const std::string &command) {
  const int most = batch::engineNumber(options, "requeues", 0, 1'000'000, 100);
  return command + R"sh( &
coordinator=$!
trap 'signalled=1; kill -TERM "$coordinator" 2>/dev/null' TERM
while signalled=; wait "$coordinator"; status=$?; [ "$signalled" ] && [ "$status" -gt 128 ]; do
  :
done
if [ "$status" = )sh" +
         std::to_string(preemptedStatus) + R"sh( ] && [ "${SLURM_RESTART_COUNT:-0}" -lt )sh" +
         std::to_string(most) + R"sh( ] &&
  [ "$(squeue --noheader --jobs="$SLURM_JOB_ID" --format=%T)" = RUNNING ]; then
  scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
)sh";
}

} // namespace

void checkOptions(const Options &options) {
  if (!options.image.empty())
    throw LaunchError("--on slurm takes no --image");
  if (!options.resources.empty())
    throw LaunchError("Slurm counts other resources by the node; in place of --resource, give "
                      "--engine-option gres=NAME:N");
  const std::set<std::string> ours{"array",  "chdir",     "error", "ntasks", "open-mode",
                                   "output", "test-only", "wait",  "wrap"};
  const auto isControl = [](unsigned char letter) { return std::iscntrl(letter) != 0; };
  for (const auto &[name, value] : options.engineOptions) {
    if (name.starts_with('-') ||
        name.find_first_not_of("abcdefghijklmnopqrstuvwxyz-") != std::string::npos)
      throw LaunchError("--engine-option takes a long option of Slurm without its dashes, not '" +
                        name + "'");
    if (ours.contains(name))
      throw LaunchError("--engine-option cannot set Slurm's --" + name);
    if (std::ranges::any_of(value, isControl))
      throw LaunchError("--engine-option " + name + " cannot hold a control character");
  }
}

Words stepOptions(const Options &options, int ranks) {
  Words words;
  // Since Slurm 22.05 a step does not inherit this.
  if (const char *processors = std::getenv("SLURM_CPUS_PER_TASK"))
    words.push_back(std::string("--cpus-per-task=") + processors);
  if (options.placement != Options::Placement::Any)
    words.emplace_back(options.placement == Options::Placement::Pack ? "--distribution=*,Pack"
                                                                     : "--distribution=*,NoPack");
  if (!options.bind)
    words.emplace_back("--cpu-bind=none");
  // Those of a submitted job have shaped its allocation.
  if (!batch::engineOption(options, batch::roleOption))
    batch::append(words, usersOptions(options));
  batch::append(words, taskOptions(options, ranks));
  return words;
}

std::string batchScript(const Options &options) {
  if (options.leastRanks != options.ranks)
    throw LaunchError("Slurm cannot be asked for a range of ranks; -n MIN:MAX works inside an "
                      "allocation");
  if (!options.address.empty())
    throw LaunchError("--address names the host of hpcm-run, so it works inside an allocation");
  const bool resumes = !options.checkpointFolder.empty();
  Words asked{"--job-name=" + batch::plainName(options), "--output=" + outputFile("%j"),
              "--error=" + errorFile("%j"), "--open-mode=append",
              resumes ? "--requeue" : "--no-requeue"};
  if (resumes)
    asked.push_back("--signal=B:TERM@" + std::to_string(batch::graceSeconds(options)));
  if (options.placement == Options::Placement::Spread)
    asked.emplace_back("--spread-job");
  batch::append(asked, taskOptions(options, options.ranks));
  batch::append(asked, usersOptions(options));

  std::string script = "#!/bin/sh\n";
  for (const std::string &option : asked)
    script += directive(option);
  std::string command = shellWord(ownExecutable());
  for (const std::string &word : batch::argumentsAgain(options, {"--engine-option", "role=batch"}))
    command += ' ' + shellWord(word);
  return script + '\n' + (resumes ? withRequeue(options, command) : "exec " + command + '\n');
}

std::string outputFile(const std::string &job) { return "hpcm-" + job + ".out"; }
std::string errorFile(const std::string &job) { return "hpcm-" + job + ".err"; }

} // namespace hpcm::launcher::slurm
