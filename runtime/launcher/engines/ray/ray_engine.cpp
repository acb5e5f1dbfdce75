// --on ray. The package hpcm_ray does the work, in one child for the cluster and one for a URI.
#include "launcher/engine.h"
#include "launcher/engines/ray/python_child.h"
#include "launcher/engines/ray/uploaded_folder.h"

#include <sys/ioctl.h>
#include <sys/prctl.h>

#include <charconv>
#include <csignal>
#include <filesystem>
#include <sstream>

namespace hpcm::launcher {
namespace {

std::string spell(double number) {
  std::ostringstream text;
  text.precision(17);
  text << number;
  return text.str();
}

double parsePackAfter(const std::string &text) {
  double seconds = 0;
  const char *end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, seconds);
  if (error == std::errc() && stop == end && seconds >= 0)
    return seconds;
  throw LaunchError("pack-after needs a number of seconds, or inf, not '" + text + "'");
}

std::string clusterAddress(const Options &options) {
  const char *inherited = std::getenv("RAY_ADDRESS");
  const std::string address = options.address.empty() && inherited ? inherited : options.address;
  if (address.find("://") != std::string::npos)
    throw LaunchError("hpcm-run must run on a node of the cluster, and cannot use '" + address +
                      "'; give the head's HOST:PORT, or start hpcm-run with 'ray job submit'");
  return address == "local" ? "" : address;
}

/// hpcm_ray.run names itself, since a Ray worker may be killed with no chance to clean up.
void dieWithCaller() {
  constexpr const char *variable = "HPCM_RAY_CALLER";
  const char *caller = std::getenv(variable);
  if (!caller)
    return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (kill(parseCount(variable, caller, 1, INT32_MAX), 0) != 0 && errno == ESRCH)
    throw LaunchError("the program that started this job has ended", 1);
  unsetenv(variable);
}

class RayEngine final : public Engine {
public:
  explicit RayEngine(const Options &options) : options(options), address(clusterAddress(options)) {
    if (!options.image.empty() || options.isDryRun)
      throw LaunchError("--on ray takes neither --image nor --dry-run");
    for (const auto &[name, value] : options.engineOptions) {
      if (name != "pack-after")
        throw LaunchError("--on ray has no option '" + name + "', only pack-after");
      packAfter = parsePackAfter(value);
    }
    for (const auto &[name, amount] : options.resources)
      if (name == "CPU" || name == "GPU" || name == "memory")
        throw LaunchError("--resource is for custom resources; use --cpus-per-rank, " +
                          std::string("--gpus-per-rank or --memory-per-rank for ") + name);
    dieWithCaller();
    // Ray sets this for the task or job that runs us, whose share of cores is not the ranks'.
    if (std::getenv("RAY_JOB_ID") || std::getenv("RAY_JOB_CONFIG_JSON_ENV_VAR"))
      unsetenv("OMP_NUM_THREADS");
    warnOfUploadedFolders(options);
    makeUploadedProgramExecutable(options);
  }

  std::string fetchCheckpoints(const std::string &given) override {
    if (given.find("://") == std::string::npos)
      return given;
    return storage.emplace().ask({"fetch", given}).back();
  }

  void mirrorCheckpoints(const std::string & /*folder*/) override {
    if (storage)
      storage->ask({"store"});
  }

  Meeting meeting() override {
    return {
        .address = scheduler.emplace().ask({"connect", address}).back(), .port = 0, .secret = ""};
  }

  int start(const Meeting &meeting, int least, int most) override {
    PythonChild::Message request{"start"};
    const auto add = [&](const std::string &name, const std::string &value) {
      request.insert(request.end(), {name, value});
    };
    const bool isIpv6 = meeting.address.find(':') != std::string::npos;
    add("coordinator", (isIpv6 ? "[" + meeting.address + "]:" : meeting.address + ":") +
                           std::to_string(meeting.port));
    add("secret", meeting.secret);
    add("agent", ownExecutable());
    add("program",
        std::filesystem::absolute(std::filesystem::path(options.folder) / options.command.front()));
    add("least", std::to_string(least));
    add("most", std::to_string(most));
    add("strategy", options.placement == Options::Placement::Spread ? "SPREAD" : "PACK");
    add("patience", spell(agentTimeout().count()));
    add("pack-after", spell(packAfter));
    add("each CPU", std::to_string(std::max(options.cpusPerRank, 1)));
    if (options.gpusPerRank > 0)
      add("each GPU", std::to_string(options.gpusPerRank));
    if (options.memoryPerRank > 0)
      add("each memory", std::to_string(options.memoryPerRank));
    for (const auto &[name, amount] : options.resources)
      add("each " + name, spell(amount));
    return parseCount("Ray", scheduler.value().ask(request).back(), least, most);
  }

  int descriptor() const override { return scheduler ? scheduler->descriptor() : -1; }

  void serve() override {
    if (const auto message = scheduler.value().receive(); !message.empty())
      cramped = message.back();
  }

  std::string crampedAgent() const override { return cramped; }

  void replace(const std::string &agent) override { scheduler.value().send({"replace", agent}); }

  /// The scheduler packs ranks itself, and says when to give up.
  Remedy lacks(int /*missing*/, bootstrap::Seconds /*waited*/) override {
    if (!isLackUnread())
      scheduler.value().send({"lacks", ""});
    return Remedy::Wait;
  }

  bool resumesAfterPreemption() override { return true; }

private:
  /// While the scheduler waits for nodes, reminders must not fill the socket.
  bool isLackUnread() const {
    int unread = 0;
    return ioctl(descriptor(), TIOCOUTQ, &unread) == 0 && unread > 0;
  }

  const Options &options;
  /// Empty to start Ray on this host.
  const std::string address;
  double packAfter = 30;
  /// It may be gone by now. The scheduler never uses a name twice.
  std::string cramped;
  std::optional<PythonChild> storage, scheduler;
};

const EngineEntry entry("ray", makeEngine<RayEngine>);

} // namespace
} // namespace hpcm::launcher
