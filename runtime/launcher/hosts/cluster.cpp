#include "launcher/hosts/cluster.h"

#include "bootstrap/job.h"
#include "checkpoint/format/layout.h"
#include "checkpoint/protocol.h"
#include "profile/profiler.h"

#include <algorithm>
#include <fstream>
#include <sys/resource.h>
#include <sys/signalfd.h>

namespace hpcm::launcher {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Cause = Ending::Cause;
using Clock = std::chrono::steady_clock;
using Purpose = FileHeader::Purpose;
using Type = Message::Type;

/// In the journal's folder: the checkpoints carry the program's files, for private folders.
constexpr const char *carriedName = "carried";

/// Thrown when a signal ends the job between two runs.
struct Interruption {
  int signal;
};

/// One round of waiting, while no rank runs.
template <class Watch, class Serve>
void await(const Console &console, std::chrono::milliseconds patience, Watch watch, Serve serve) {
  std::vector<pollfd> watches{{console.signals.descriptor.get(), POLLIN, 0}};
  watch(watches);
  poll(watches.data(), watches.size(), static_cast<int>(patience.count()));
  for (signalfd_siginfo info{}; read(watches[0].fd, &info, sizeof info) > 0;) {
    const int signal = static_cast<int>(info.ssi_signo);
    if (signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT)
      throw Interruption{signal};
    if (signal == SIGTSTP)
      std::raise(SIGSTOP);
  }
  serve(std::span(watches).subspan(1));
}

/// The settings of the runtime and its libraries, which must be the same on every host.
bool isForwarded(std::string_view name) {
  return (name.starts_with("HPCM_") || name.starts_with("UCX_") || name.starts_with("OMP_")) &&
         !name.starts_with("HPCM_AGENT_") && !name.starts_with("HPCM_LAUNCHER_");
}

std::vector<std::pair<std::string, std::string>> environmentOfRanks(const Options &options) {
  std::vector<std::pair<std::string, std::string>> settings;
  for (char **entry = environ; *entry; ++entry) {
    const std::string name(*entry, std::strcspn(*entry, "="));
    const char *value = std::getenv(name.c_str());
    if (value && (isForwarded(name) || std::ranges::count(options.exported, name) != 0))
      settings.emplace_back(name, value);
  }
  std::ranges::copy_if(options.environment, std::back_inserter(settings),
                       [](const auto &each) { return each.first != profile::folderVariable; });
  return settings;
}

/// Each rank may have an agent of its own, with a socket and a file that is coming in.
void allowDescriptorsFor(int ranks) {
  constexpr rlim_t others = 1024;
  if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = std::clamp(others + 2 * rlim_t(ranks), limit.rlim_cur, limit.rlim_max);
    setrlimit(RLIMIT_NOFILE, &limit);
  }
}

} // namespace

Cluster::Cluster(Options &options, Engine &engine)
    : options(options), engine(engine), cargo(options), fleet(engine, freezeTimeout(options)) {
  agentTimeout();
  allowDescriptorsFor(options.ranks);
  Survey &survey = fleet.door.survey;
  survey.program = cargo.programFiles();
  survey.tokens = {cargo.folder};
  if (const std::string given = options.checkpointFolder; !given.empty()) {
    options.checkpointFolder = engine.fetchCheckpoints(given);
    isMirrored = options.checkpointFolder != given;
    survey.tokens.push_back(fs::weakly_canonical(fs::absolute(options.checkpointFolder)));
    if (const int saved = Store::ranksIn(options.checkpointFolder); saved != 0) {
      if (saved < options.leastRanks || saved > options.ranks)
        throw LaunchError("cannot resume the checkpoint in '" + given + "': it has " +
                              std::to_string(saved) + " ranks, which -n does not allow",
                          1);
      options.leastRanks = options.ranks = saved;
    }
  }
  options.leastRanks = options.ranks =
      std::clamp(engine.start(fleet.door.meeting, options.leastRanks, options.ranks),
                 options.leastRanks, options.ranks);
}

void Cluster::mirror(Recovery &recovery) {
  try {
    engine.mirrorCheckpoints(recovery.store.root);
  } catch (const std::exception &error) {
    recovery.warn(std::string("cannot store a copy of the checkpoints: ") + error.what());
  }
}

bool Cluster::sharesFolders(const Offer &offer) const {
  return offer.seesFolder && !offer.isPrivate &&
         (options.checkpointFolder.empty() || offer.seesCheckpoints);
}

void Cluster::gather(Console &console) {
  constexpr auto timeToMention = 10s;
  const Clock::time_point since = Clock::now();
  Clock::time_point nextQuestion = since;
  for (bool isMentioned = false;;) {
    for (Agent &agent : fleet.agents) {
      if (agent.isUsable() && isShared == true && !sharesFolders(agent.offer)) {
        const std::string reason = "it does not share the folders that the job has been using";
        console.errors.say("hpcm-run: warning: the agent on " + agent.offer.host +
                           " is refused: " + reason);
        fleet.reject(agent, reason);
      }
    }
    fleet.sweep();
    int missing = options.ranks;
    for (const Agent &agent : fleet.agents)
      missing -= static_cast<int>(agent.offer.slots.size());
    if (missing <= 0)
      return;
    if (const Clock::time_point now = Clock::now(); now >= nextQuestion) {
      nextQuestion = now + 100ms;
      if (engine.lacks(missing, now - since) == Engine::Remedy::Pack && !fleet.agents.empty()) {
        console.errors.say("hpcm-run: packing " + std::to_string(options.ranks) +
                           " ranks on the hosts that are there, which have room for " +
                           std::to_string(options.ranks - missing));
        return;
      }
      if (now - since >= timeToMention && !std::exchange(isMentioned, true))
        console.errors.say("hpcm-run: waiting for hosts with room for " + std::to_string(missing) +
                           " more of the " + std::to_string(options.ranks) + " ranks");
    }
    await(
        console, std::min(fleet.interval, 100ms), [&](auto &watches) { fleet.watch(watches); },
        [&](auto polled) { fleet.serve(polled, nullptr); });
  }
}

void Cluster::chooseFolders(const Start &start) {
  if (isShared)
    return;
  const fs::path journal = start ? fs::path(start->folder) / checkpoint::journalName : "";
  const bool isResumed = start && start->resumed != 0;
  isShared = !isMirrored && !cargo.hasOutsideInput() &&
             !(isResumed && fs::exists(journal / carriedName)) &&
             std::ranges::all_of(fleet.agents,
                                 [&](const Agent &agent) { return sharesFolders(agent.offer); });
  // Such hosts have been prepared for the job, as from one image.
  showsOwnFiles = !std::ranges::all_of(fleet.agents, &Offer::seesFolder, &Agent::offer) &&
                  std::ranges::all_of(fleet.agents, &Offer::hasProgram, &Agent::offer);
  if (start && !isResumed && !*isShared && fs::exists(journal / "log"))
    throw LaunchError("what an earlier run wrote cannot be undone on hosts that do not share this "
                      "folder; to start with the files as they are, remove " +
                          journal.string(),
                      1);
}

void Cluster::sendOrders(Agent &agent, const Hand &hand, const Start &start) {
  const bool needsProgram = !agent.offer.hasProgram;
  Orders orders;
  orders.ranks = options.ranks;
  orders.seating = hand.seating;
  orders.binds = options.bind;
  cargo.command(orders, needsProgram);
  orders.environment = environmentOfRanks(options);
  orders.environment.emplace_back(bootstrap::hostVariable, hand.host);
  orders.folder = cargo.folder;
  orders.isShared = *isShared;
  orders.showsOwnFiles = showsOwnFiles && !needsProgram;
  orders.isProfiled = !options.profile.empty();
  if (start) {
    orders.checkpointFolder = start->folder;
    orders.resumed = start->resumed;
    orders.run = start->run;
    if (lease && lease->isGranted())
      orders.environment.emplace_back(checkpoint::leaseVariable, std::to_string(start->run));
  }
  agent.link.send({Type::Orders, 0, pack(orders)});
  if (needsProgram && !std::exchange(agent.wasSentProgram, true))
    cargo.sendProgram(agent.link);
  if (!orders.isShared)
    cargo.sendInputs(agent.link);
}

void Cluster::deliver(RemoteRanks &ranks, const Start &start, const std::string &records) {
  std::vector<Offer> offers;
  for (const Agent &agent : fleet.agents)
    offers.push_back(agent.offer);
  auto next = fleet.agents.begin();
  for (const Hand &hand : deal(offers, options)) {
    Agent &agent = *next++;
    if (hand.seating.seats.empty())
      continue;
    ranks.expect(agent, hand.host, hand.seating);
    sendOrders(agent, hand, start);
    for (const Seat &seat : hand.seating.seats) {
      if (start && start->resumed != 0 && !*isShared) {
        const std::string name = checkpoint::checkpointPrefix + std::to_string(start->resumed) +
                                 "/" + checkpoint::partName(seat.rank);
        agent.link.sendFile({Purpose::Part, name}, start->folder + "/" + name);
      }
      if (const std::string name = std::to_string(seat.rank); !records.empty())
        agent.link.sendFile({Purpose::Record, name}, fs::path(records) / name);
    }
    agent.link.sendAfterFiles({Type::Delivered, 0, pack(agent.clockOffset)});
  }
}

std::optional<Ending> Cluster::tryToRun(Console &console, Recovery *recovery, const Start &start,
                                        Harvest &harvest) {
  gather(console);
  chooseFolders(start);
  if (start && *isShared)
    lease.emplace(start->folder, start->run);
  const std::string records =
      options.profile.empty() ? "" : options.variable(profile::folderVariable);
  RemoteRanks ranks(fleet, options.ranks,
                    {harvest, start && !*isShared ? start->folder : "", records, !*isShared,
                     start ? start->input : STDIN_FILENO});
  deliver(ranks, start, records);
  while (!ranks.hasSettled())
    await(
        console, fleet.interval, [&](auto &watches) { ranks.watch(watches); },
        [&](auto polled) { ranks.serve(polled); });
  if (!ranks.isIntact())
    return std::nullopt;
  if (lease)
    lease->isInUse = true;
  Ending ending = runRanks(options, console, recovery, ranks);
  if (lease)
    lease->isInUse = !ranks.areAllGone();
  lease.reset();
  return ending;
}

Ending Cluster::runOnAgents(Console &console, Recovery *recovery, const Start &start) {
  Harvest harvest(cargo.folder, [&](const std::string &name) { return cargo.isInput(name); });
  std::optional<Ending> ending;
  while (!ending)
    ending = tryToRun(console, recovery, start, harvest);
  if (ending->isToBeResumed())
    return *ending;
  // A set-up that resumes must find its inputs as they were.
  const bool sparesInputs = recovery && recovery->store.hasCheckpoints() &&
                            (ending->cause != Cause::Finished || harvest.hasFailed());
  for (const std::string &complaint : harvest.place([&](const std::string &name) {
         return sparesInputs && (showsOwnFiles || cargo.isInput(name));
       })) {
    console.errors.say("hpcm-run: error: " + complaint);
    if (ending->cause == Cause::Finished)
      ending = {Cause::Failed, 1, ""};
  }
  if (const std::string warning = harvest.warning(); !warning.empty())
    console.errors.say("hpcm-run: warning: " + warning);
  return *ending;
}

Ending Cluster::run(Console &console, Recovery *recovery) {
  Start start;
  if (recovery) {
    start = recovery->prepareRun();
    recovery->afterCommit = [this, recovery] {
      const fs::path mark = fs::path(recovery->store.pathOf(checkpoint::journalName)) / carriedName;
      if (*isShared)
        unlink(mark.c_str());
      else
        std::ofstream(mark).close();
      mirror(*recovery);
    };
  }
  try {
    return runOnAgents(console, recovery, start);
  } catch (const Interruption &interruption) {
    const int signal = interruption.signal;
    if (signal != SIGTERM || !recovery)
      return {Cause::Interrupted, 128 + signal,
              std::string("stopped the job: ") + strsignal(signal)};
    console.isTerminated = true;
    return {Cause::Preempted, preemptedStatus, "preempted while waiting for hosts"};
  }
}

} // namespace hpcm::launcher
