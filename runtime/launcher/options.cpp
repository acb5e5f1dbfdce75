#include "launcher/options.h"

#include "bootstrap/job.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <sstream>

namespace hpcm::launcher {

const char *const usage = R"(Usage: hpcm-run -n N [OPTIONS] PROGRAM [ARGUMENTS]

Runs N ranks of a migrated program.

  -n, -np N         the number of ranks
  -x NAME[=VALUE]   set a variable for the ranks, which inherit all others
  --on ENGINE       local (the default), ray, slurm, kubernetes or agents
  --bind-to none    let every rank use every core, in place of its own share
  --wdir FOLDER     start the ranks in FOLDER
  --profile FOLDER  say where the time went, and write a page and a timeline there
  -h, --help        print this text
  -V, --version     print the version

For a program that was migrated with --checkpoint:

  --checkpoint-dir FOLDER     keep checkpoints there, and resume from the last
  --checkpoint-every SECONDS  the time between checkpoints (default 600)
  --max-restarts K            how often to restart after losing a rank (default 3)

With another engine:

  -n MIN:MAX                  as many ranks as the cluster can give at the start
  --cpus-per-rank N, --gpus-per-rank N, --memory-per-rank SIZE, --resource NAME=N
                              what each rank needs
  --placement pack|spread     on few hosts, or on many
  --file PATH                 ship an input to hosts that do not share this folder
  --address ADDRESS           of the cluster; for --on agents, where to listen
  --image IMAGE               the container image that holds the program
  --dry-run                   print what would be submitted
  --engine-option NAME=VALUE  a setting that only this engine has

On each host of --on agents, with the job's secret in HPCM_AGENT_SECRET:

  hpcm-run --agent HOST:PORT [--ranks N]

Options of mpirun that change nothing here, such as --oversubscribe, are accepted.

Exit status: 0 if every rank succeeded, else that of the first to fail (128 + N
for signal N); 2 for a wrong command line; 126 or 127 if PROGRAM cannot be run;
75 if SIGTERM has stopped a job with checkpoints, which the same command resumes.
)";

namespace {

constexpr int mostRestarts = 1'000'000;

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

/// Powers of 1024, however the unit is spelled.
std::uint64_t parseBytes(const std::string &option, const std::string &text) {
  double value = 0;
  const char *end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  std::string_view unit(stop, end);
  const size_t power = unit.empty() ? unit.npos : std::string_view("KMGT").find(unit[0]);
  if (power != unit.npos) {
    unit.remove_prefix(unit.substr(1).starts_with('i') ? 2 : 1);
    value = std::ldexp(value, 10 * (static_cast<int>(power) + 1));
    if (error == std::errc() && (unit.empty() || unit == "B") && value >= 1 && value < 0x1p60)
      return static_cast<std::uint64_t>(value);
  }
  throw LaunchError(option + " needs a size with its unit, such as 512M or 4G, not '" + text + "'");
}

std::pair<std::string, std::string> parseSetting(const std::string &option,
                                                 const std::string &text) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos)
    throw LaunchError(option + " needs NAME=VALUE, not '" + text + "'");
  return {text.substr(0, equals), text.substr(equals + 1)};
}

std::pair<std::string, double> parseResource(const std::string &option, const std::string &text) {
  const auto [name, amount] = parseSetting(option, text);
  double value = 0;
  const char *end = amount.data() + amount.size();
  const auto [stop, error] = std::from_chars(amount.data(), end, value);
  if (error != std::errc() || stop != end || !std::isfinite(value) || value <= 0)
    throw LaunchError(option + " needs an amount above 0, not '" + amount + "'");
  return {name, value};
}

Options::Placement parsePlacement(const std::string &option, const std::string &text) {
  if (text != "pack" && text != "spread")
    throw LaunchError(option + " needs pack or spread, not '" + text + "'");
  return text == "pack" ? Options::Placement::Pack : Options::Placement::Spread;
}

void requireLocalHosts(const std::string &list) {
  std::istringstream entries(list);
  for (std::string entry; std::getline(entries, entry, ',');) {
    const std::string host = entry.substr(0, entry.find(':'));
    if (host != "localhost" && host != "127.0.0.1" && host != bootstrap::hostName())
      throw LaunchError("cannot start ranks on '" + host + "'; for other hosts, use --on");
  }
}

class Parser {
public:
  explicit Parser(const std::vector<std::string> &words) : next(words.begin()), end(words.end()) {
    options.arguments = words;
  }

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

  void readRanks(const std::string &text) {
    const size_t colon = text.find(':');
    options.ranks = options.leastRanks = parseRanks(option, text.substr(0, colon));
    if (colon != std::string::npos)
      options.ranks = parseCount(option, text.substr(colon + 1), options.leastRanks, mostRanks);
  }

  /// Returns false if the option is not one of those.
  bool readEngineOption() {
    constexpr int mostDevices = 4096;
    if (is({"cpus-per-rank"}))
      options.cpusPerRank = parseCount(option, value(), 1, mostDevices);
    else if (is({"gpus-per-rank"}))
      options.gpusPerRank = parseCount(option, value(), 0, mostDevices);
    else if (is({"memory-per-rank"}))
      options.memoryPerRank = parseBytes(option, value());
    else if (is({"resource"}))
      options.resources.push_back(parseResource(option, value()));
    else if (is({"placement"}))
      options.placement = parsePlacement(option, value());
    else if (is({"address"}))
      options.address = value();
    else if (is({"file"}))
      options.files.push_back(value());
    else if (is({"image"}))
      options.image = value();
    else if (is({"dry-run"}))
      options.isDryRun = true;
    else if (is({"engine-option"}))
      options.engineOptions.push_back(parseSetting(option, value()));
    else
      return false;
    return true;
  }

  void readOption() {
    splitAttachedValue();
    if (is({"h", "help"})) {
      options.action = Options::Action::Help;
    } else if (is({"V", "version"})) {
      options.action = Options::Action::Version;
    } else if (is({"n", "np", "c"})) {
      readRanks(value());
    } else if (is({"N", "ppn", "npernode"})) {
      ranksPerHost = parseRanks(option, value());
    } else if (is({"x"})) {
      const std::string text = value();
      if (const size_t equals = text.find('='); equals != std::string::npos)
        setVariable(text.substr(0, equals), text.substr(equals + 1));
      else
        options.exported.push_back(text);
    } else if (is({"env", "genv"})) {
      const std::string name = value();
      if (const size_t equals = name.find('='); equals != std::string::npos)
        setVariable(name.substr(0, equals), name.substr(equals + 1));
      else
        setVariable(name, value());
    } else if (is({"on"})) {
      options.engine = value();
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
      throw LaunchError(option + " is not supported; for other hosts, use --on");
    } else if (is({"mca", "gmca"})) {
      value();
      value();
    } else if (is({"map-by", "rank-by"})) {
      value();
    } else if (readEngineOption()) {
      needsEngine = option;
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
    if (!needsEngine.empty() && options.engine == "local")
      throw LaunchError(needsEngine + " needs a cluster; name its engine with --on");
    if (ranksPerHost != 0 && options.engine != "local")
      throw LaunchError("the engine places the ranks; give -n, and --placement or --cpus-per-rank");
    if (options.ranks == 0)
      options.ranks = options.leastRanks = ranksPerHost;
    if (options.ranks == 0)
      throw LaunchError("give the number of ranks with -n");
    if (ranksPerHost != 0 && ranksPerHost < options.ranks)
      throw LaunchError("that many ranks a host needs several hosts; for those, use --on");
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
  /// One that means nothing on this host alone.
  std::string needsEngine;
  Options options;
};

} // namespace

int parseCount(const std::string &option, const std::string &text, int least, int most) {
  int value = 0;
  const char *end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end || value < least || value > most)
    throw LaunchError(option + " needs a number from " + std::to_string(least) + " to " +
                      std::to_string(most) + ", not '" + text + "'");
  return value;
}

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
