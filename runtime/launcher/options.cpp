#include "launcher/options.h"

#include "bootstrap/job.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <optional>
#include <sstream>

namespace hpcm::launcher {

const char *const usage = R"(Usage: hpcm-run -n N [OPTIONS] PROGRAM [ARGUMENTS]

Runs N ranks of a migrated program.

  -n, -np N         the number of ranks
  -x NAME[=VALUE]   set a variable for the ranks, which inherit all others
  --on local        where to run; only this host is available
  --bind-to none    let every rank use every core, in place of its own share
  --wdir FOLDER     start the ranks in FOLDER
  --profile FOLDER  say where the time went, and write a page and a timeline there
  -h, --help        print this text
  -V, --version     print the version

For a program that was migrated with --checkpoint:

  --checkpoint-dir FOLDER     keep checkpoints there, and resume from the last
  --checkpoint-every SECONDS  the time between checkpoints (default 600)
  --max-restarts K            how often to restart after losing a rank (default 3)

Options of mpirun that change nothing here, such as --oversubscribe, are accepted.

Exit status: 0 if every rank succeeded, else that of the first to fail (128 + N
for signal N); 2 for a wrong command line; 126 or 127 if PROGRAM cannot be run;
75 if SIGTERM has stopped a job with checkpoints, which the same command resumes.
)";

namespace {

constexpr int mostRanks = 4096;
constexpr int mostRestarts = 1'000'000;

int parseCount(const std::string &option, const std::string &text, int least, int most) {
  int value = 0;
  const char *end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end || value < least || value > most)
    throw LaunchError(option + " needs a number from " + std::to_string(least) + " to " +
                      std::to_string(most) + ", not '" + text + "'");
  return value;
}

int parseRanks(const std::string &option, const std::string &text) {
  return parseCount(option, text, 1, mostRanks);
}

double parseSeconds(const std::string &option, const std::string &text) {
  double value = 0;
  const char *end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error == std::errc() && stop == end && value > 0)
    return value;
  throw LaunchError(option + " needs a number of seconds above 0, or inf, not '" + text + "'");
}

void requireLocalEngine(const std::string &engine) {
  if (engine == "ray" || engine == "slurm" || engine == "kubernetes")
    throw LaunchError("--on " + engine + " is not available in this version; only --on local is");
  if (engine != "local")
    throw LaunchError("unknown engine '" + engine + "'; only --on local is available");
}

void requireLocalHosts(const std::string &list) {
  std::istringstream entries(list);
  for (std::string entry; std::getline(entries, entry, ',');) {
    const std::string host = entry.substr(0, entry.find(':'));
    if (host != "localhost" && host != "127.0.0.1" && host != bootstrap::hostName())
      throw LaunchError("cannot start ranks on '" + host + "': only this host is available");
  }
}

class Parser {
public:
  explicit Parser(const std::vector<std::string> &words) : next(words.begin()), end(words.end()) {}

  Options parse() {
    while (next != end && next->starts_with('-') && options.action == Options::Action::Run) {
      option = *next++;
      if (option == "--")
        break;
      readOption();
    }
    options.command.assign(next, end);
    if (options.action == Options::Action::Run)
      check();
    return options;
  }

private:
  /// mpirun takes one dash or two before any option.
  bool is(std::initializer_list<std::string_view> names) const {
    const std::string_view name = std::string_view(option).substr(option[1] == '-' ? 2 : 1);
    return std::ranges::find(names, name) != names.end();
  }

  std::string value() {
    if (attached)
      return *std::exchange(attached, std::nullopt);
    if (next == end)
      throw LaunchError(option + " needs a value");
    return *next++;
  }

  std::string folder() {
    std::string path = value();
    if (path.empty())
      throw LaunchError(option + " needs a folder");
    return path;
  }

  void splitAttachedValue() {
    if (const size_t equals = option.find('='); equals != std::string::npos) {
      attached = option.substr(equals + 1);
      option.resize(equals);
    } else if (option.size() > 2 && option.starts_with("-n") && std::isdigit(option[2])) {
      attached = option.substr(2);
      option.resize(2);
    }
  }

  void setVariable(const std::string &name, const std::string &setting) {
    if (name.empty() || name.find('=') != std::string::npos)
      throw LaunchError(option + " needs the name of a variable");
    options.environment.emplace_back(name, setting);
  }

  void readOption() {
    splitAttachedValue();
    if (is({"h", "help"})) {
      options.action = Options::Action::Help;
    } else if (is({"V", "version"})) {
      options.action = Options::Action::Version;
    } else if (is({"n", "np", "c"})) {
      options.ranks = parseRanks(option, value());
    } else if (is({"N", "ppn", "npernode"})) {
      ranksPerHost = parseRanks(option, value());
    } else if (is({"x"})) {
      const std::string text = value();
      if (const size_t equals = text.find('='); equals != std::string::npos)
        setVariable(text.substr(0, equals), text.substr(equals + 1));
    } else if (is({"env", "genv"})) {
      const std::string name = value();
      if (const size_t equals = name.find('='); equals != std::string::npos)
        setVariable(name.substr(0, equals), name.substr(equals + 1));
      else
        setVariable(name, value());
    } else if (is({"on"})) {
      requireLocalEngine(value());
    } else if (is({"bind-to"})) {
      options.bind = value() != "none";
    } else if (is({"wdir", "wd"})) {
      options.folder = value();
    } else if (is({"profile"})) {
      options.profile = folder();
    } else if (is({"checkpoint-dir"})) {
      options.checkpointFolder = folder();
    } else if (is({"checkpoint-every"})) {
      options.checkpointInterval = parseSeconds(option, value());
      needsCheckpoints = option;
    } else if (is({"max-restarts"})) {
      options.mostRestarts = parseCount(option, value(), 0, mostRestarts);
      needsCheckpoints = option;
    } else if (is({"H", "host", "hosts"})) {
      requireLocalHosts(value());
    } else if (is({"f", "hostfile", "machinefile"})) {
      throw LaunchError(option + " is not supported: only this host is available");
    } else if (is({"mca", "gmca"})) {
      value();
      value();
    } else if (is({"map-by", "rank-by"})) {
      value();
    } else if (!is({"oversubscribe", "allow-run-as-root", "use-hwthread-cpus", "envall", "genvall",
                    "q", "quiet"})) {
      throw LaunchError("unknown option '" + option + "'; see hpcm-run --help");
    }
    if (attached)
      throw LaunchError(option + " takes no value");
  }

  void check() {
    if (options.command.empty())
      throw LaunchError("no program to run; see hpcm-run --help");
    if (!needsCheckpoints.empty() && options.checkpointFolder.empty())
      throw LaunchError(needsCheckpoints + " needs --checkpoint-dir");
    if (options.ranks == 0)
      options.ranks = ranksPerHost;
    if (options.ranks == 0)
      throw LaunchError("give the number of ranks with -n");
    if (ranksPerHost != 0 && ranksPerHost < options.ranks)
      throw LaunchError("that many ranks a host needs several hosts: only this one is available");
    if (std::ranges::find(options.command, ":") != options.command.end())
      throw LaunchError("several programs in one job (':') are not supported; run a script that "
                        "chooses by HPCM_RANK");
  }

  std::vector<std::string>::const_iterator next;
  std::vector<std::string>::const_iterator end;
  std::string option;
  std::optional<std::string> attached;
  int ranksPerHost = 0;
  /// An option that means nothing without a checkpoint folder.
  std::string needsCheckpoints;
  Options options;
};

} // namespace

const char *Options::variable(const char *name) const {
  const char *value = std::getenv(name);
  for (const auto &[each, setting] : environment)
    if (each == name)
      value = setting.c_str();
  return value;
}

Options parseOptions(const std::vector<std::string> &arguments) {
  return Parser(arguments).parse();
}

} // namespace hpcm::launcher
