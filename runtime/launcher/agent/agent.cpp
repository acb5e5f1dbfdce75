#include "launcher/agent/agent.h"

#include "device/cpu/cores.h"
#include "launcher/agent/agent_options.h"
#include "launcher/agent/shift.h"
#include "launcher/engine.h"
#include "launcher/link/proof.h"
#include "launcher/signals.h"
#include "profile/record.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <sys/signalfd.h>

namespace hpcm::launcher {
namespace {

using namespace std::chrono_literals;
using bootstrap::Seconds;
using Clock = std::chrono::steady_clock;
using Type = Message::Type;

/// Thrown to end the agent quietly.
struct Exit {
  int status;
};

std::string machine() {
  std::string key;
  std::getline(std::ifstream("/proc/sys/kernel/random/boot_id"), key);
  for (const std::string space : {"ipc", "net", "pid", "user"}) {
    std::error_code absent;
    key += std::filesystem::read_symlink("/proc/self/ns/" + space, absent);
  }
  return key + std::to_string(geteuid());
}

Offer offerFor(const Survey &survey, const AgentOptions &options) {
  Offer offer;
  offer.name = options.name;
  offer.host = options.host;
  offer.machine = machine();
  offer.slots = options.slots;
  offer.cores = usableCores();
  offer.quota =
      static_cast<int>(std::min<double>(cpu::quotaInCores("/").value_or(mostRanks), mostRanks));
  for (const char *variable : gpuVariables)
    if (const char *list = std::getenv(variable))
      offer.visibleGpus = list;
  offer.isPrivate = options.isPrivate;
  offer.seesFolder = access(survey.tokens.at(0).c_str(), F_OK) == 0;
  offer.seesCheckpoints = access(survey.tokens.back().c_str(), F_OK) == 0;
  offer.hasProgram =
      !options.isPrivate && std::ranges::all_of(survey.program, [](const ProgramFile &file) {
        return fingerprintOf(file.path) == file.fingerprint;
      });
  offer.clock = profile::now();
  return offer;
}

/// One connection to a coordinator.
class Service {
public:
  enum class End { Unanswered, Lost, Paused, Dismissed };

  Service(Descriptor socket, const AgentOptions &options, const std::string &secret,
          const Signals &signals)
      : link(std::move(socket)), options(options), secret(secret), signals(signals),
        workplace(options.scratch, [this] { beatIfDue(); }) {}

  /// Throws LaunchError if either side refuses the other.
  End run() {
    link.send({Type::Hello, 0, nonces});
    while (!end)
      serve();
    return *end;
  }

  /// It has been sent SIGTERM.
  bool isLeaving = false;

private:
  enum class Stage { Greeting, Proving, Trusted, Joined };

  void serve() {
    std::vector<pollfd> watches{link.watch(), {signals.descriptor.get(), POLLIN, 0}};
    if (shift)
      shift->watch(watches);
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(nextBeat - Clock::now());
    poll(watches.data(), watches.size(), static_cast<int>(std::max(left, 0ms).count()));
    if (shift)
      shift->serve(std::span(watches).subspan(2));
    for (signalfd_siginfo info{}; read(watches[1].fd, &info, sizeof info) > 0;)
      handle(static_cast<int>(info.ssi_signo));
    link.transfer();
    while (!end) {
      const std::optional<Message> message = next();
      if (!message)
        break;
      hear(*message);
      beatIfDue();
    }
    beatIfDue();
    if (link.hasEnded())
      giveUp();
  }

  std::optional<Message> next() {
    try {
      return link.next();
    } catch (const std::runtime_error &error) {
      throw LaunchError(std::string("the coordinator is not one: ") + error.what(), 1);
    }
  }

  void giveUp() { end = end.value_or(stage == Stage::Joined ? End::Lost : End::Unanswered); }

  void beatIfDue() {
    if (Clock::now() >= nextBeat)
      beat();
  }

  void beat() {
    nextBeat = Clock::now() + bootstrap::heartbeatInterval(freezeTimeout);
    if (stage == Stage::Joined)
      link.send({Type::Heartbeat, 0, pack(profile::now())});
    // The ranks must be dead by the time that the coordinator starts others in their place.
    if (stage == Stage::Joined ? isCutOff(link.descriptor(), 0.7 * freezeTimeout)
                               : Clock::now() - since > std::min<Seconds>(agentTimeout(), 30s))
      giveUp();
  }

  void handle(int signal) {
    if (signal == SIGCHLD && shift)
      shift->reap();
    if (signal == SIGINT || signal == SIGHUP || signal == SIGQUIT)
      throw Exit{128 + signal};
    if (signal != SIGTERM || std::exchange(isLeaving, true))
      return;
    if (!isAtWork)
      throw Exit{preemptedStatus};
    link.send({Type::Leaving});
  }

  void hear(const Message &message) {
    if (message.type == Type::Rejection)
      throw LaunchError("the coordinator has refused this agent: " + message.body, 1);
    if (stage != Stage::Joined)
      join(message);
    else if (message.type == Type::Dismissal)
      end = message.number != 0 ? End::Paused : End::Dismissed;
    else
      work(message);
  }

  void join(const Message &message) {
    if (stage == Stage::Greeting && message.type == Type::Challenge) {
      nonces += message.body;
      link.send({Type::Proof, 0, proofOf(Prover::Agent, secret, nonces)});
      stage = Stage::Proving;
    } else if (stage == Stage::Proving && message.type == Type::Proof &&
               areSame(message.body, proofOf(Prover::Coordinator, secret, nonces))) {
      link.trust();
      stage = Stage::Trusted;
    } else if (stage == Stage::Trusted && message.type == Type::Survey) {
      const auto survey = unpack<Survey>(message.body);
      freezeTimeout =
          Seconds(survey.freezeMilliseconds ? survey.freezeMilliseconds / 1e3 : INFINITY);
      link.send({Type::Offer, 0, pack(offerFor(survey, options))});
      stage = Stage::Joined;
      beat();
    } else {
      throw LaunchError("the coordinator does not have the job's secret", 1);
    }
  }

  void work(const Message &message) {
    try {
      if (message.type == Type::Orders) {
        isAtWork = true;
        shift.emplace(unpack<Orders>(message.body), link, workplace, signals.before);
      } else if (shift) {
        shift->obey(message);
      }
    } catch (const std::exception &error) {
      const auto *known = dynamic_cast<const LaunchError *>(&error);
      link.send({Type::Failure, known ? known->status : 1, error.what()});
      shift.reset();
    }
  }

  Connection link;
  const AgentOptions &options;
  const std::string &secret;
  const Signals &signals;
  std::string nonces = std::string(greeting) + drawSecret();
  Stage stage = Stage::Greeting;
  Seconds freezeTimeout = 8s;
  const Clock::time_point since = Clock::now();
  Clock::time_point nextBeat = since;
  Workplace workplace;
  std::optional<Shift> shift;
  /// It has had orders, so the coordinator says when it may go.
  bool isAtWork = false;
  std::optional<End> end;
};

void pause(const Signals &signals, std::chrono::milliseconds time) {
  pollfd watch{signals.descriptor.get(), POLLIN, 0};
  poll(&watch, 1, static_cast<int>(time.count()));
  for (signalfd_siginfo info{}; read(watch.fd, &info, sizeof info) > 0;) {
    const int signal = static_cast<int>(info.ssi_signo);
    if (signal == SIGTERM || signal == SIGINT || signal == SIGHUP || signal == SIGQUIT)
      throw Exit{signal == SIGTERM ? preemptedStatus : 128 + signal};
  }
}

int attend(const AgentOptions &options, const std::string &secret, const Signals &signals) {
  const Seconds timeout = agentTimeout();
  const std::string place = "the coordinator at " + options.coordinator.host + ":" +
                            std::to_string(options.coordinator.port);
  for (Clock::time_point since = Clock::now();;) {
    std::string reason = "it has not answered";
    Descriptor socket;
    try {
      socket = connectTo(options.coordinator);
    } catch (const std::runtime_error &error) {
      reason = error.what();
    }
    if (socket) {
      Service service(std::move(socket), options, secret, signals);
      const Service::End end = service.run();
      if (service.isLeaving)
        return preemptedStatus;
      if (end == Service::End::Dismissed || (end == Service::End::Paused && !options.rejoins))
        return 0;
      if (end == Service::End::Lost && !options.rejoins)
        throw LaunchError("this agent has lost " + place, 1);
      if (end != Service::End::Unanswered)
        since = Clock::now();
    }
    const auto waited = Clock::now() - since;
    if (waited >= timeout)
      throw LaunchError(("cannot reach " + place).append(": ").append(reason), 1);
    pause(signals,
          std::clamp(std::chrono::ceil<std::chrono::milliseconds>(waited / 8), 20ms, 1000ms));
  }
}

} // namespace

int runAgent(const std::vector<std::string> &arguments) {
  const AgentOptions options(arguments);
  const std::string secret = takeSecret();
  const Signals signals;
  try {
    return attend(options, secret, signals);
  } catch (const Exit &exit) {
    return exit.status;
  }
}

} // namespace hpcm::launcher
