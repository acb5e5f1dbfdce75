// What takes a job past one host. An engine starts agents, replaces lost ones and cleans up; the
// coordinator and the agents do all else. docs/engines.md has the order of the calls.
#pragma once

#include "bootstrap/timeouts.h"
#include "launcher/options.h"

#include <memory>
#include <optional>

namespace hpcm::launcher {

/// Gives an agent the job's secret, which must never be on a command line.
inline constexpr const char *secretVariable = "HPCM_AGENT_SECRET";

/// Where the coordinator listens, and what an agent must prove that it knows.
struct Meeting {
  /// A name or address of this host. Empty for all of its addresses.
  std::string address;
  /// 0 for any that is free.
  int port = 0;
  /// At least 16 characters. Empty to have one drawn.
  std::string secret;
};

/// One thread calls the members. Any may throw LaunchError, which ends the job with its message and
/// status. After `start` the coordinator blocks signals, so a child that is started later must
/// clear its signal mask. The destructor cleans up, once the agents have been dismissed.
class Engine {
public:
  enum class Remedy {
    Wait,
    /// The agents that have joined take more ranks than they have offered.
    Pack,
  };

  virtual ~Engine() = default;

  /// Hands the whole job to a cluster that will run hpcm-run again, or prints it for --dry-run, and
  /// returns the exit status. Returns nothing to have this process coordinate the job.
  virtual std::optional<int> submit() { return std::nullopt; }

  /// Takes --checkpoint-dir, and returns the folder of this host that the job is to use. For a URI,
  /// it first copies the stored folder there. By default a URI is refused.
  virtual std::string fetchCheckpoints(const std::string &given);
  /// Makes the stored copy equal to `folder`, after each commit and when the job ends. It may
  /// block, while the ranks compute on. What it throws is only a warning.
  virtual void mirrorCheckpoints(const std::string & /*folder*/) {}

  virtual Meeting meeting() { return {}; }
  /// Starts agents that offer from `least` to `most` ranks in all, and returns that number. It need
  /// not wait for them to join. The meeting now has its port and secret. It may block: signals
  /// still have their default actions, so what it starts must end when this process dies.
  virtual int start(const Meeting &meeting, int least, int most) = 0;

  /// A descriptor to watch, or -1. `serve` is called whenever it can be read, and must not block.
  virtual int descriptor() const { return -1; }
  virtual void serve() {}

  /// The --name of an agent whose ranks could now have more room, or nothing. The job saves, stops
  /// as for a preemption, and dismisses that agent. While it cannot save, it goes on as it is.
  virtual std::string crampedAgent() const { return ""; }
  /// The agent with this --name has died, frozen, left after SIGTERM or been dismissed as cramped,
  /// and the job is to go on. It must not block.
  virtual void replace(const std::string & /*agent*/) {}
  /// Called ten times a second while a run cannot start for want of room for `missing` ranks. To
  /// give up, throw. By default it waits for HPCM_AGENT_TIMEOUT, and then does that.
  virtual Remedy lacks(int missing, bootstrap::Seconds waited);
  /// SIGTERM to an agent or a rank has had the job checkpointed. Returns whether to resume it, in
  /// place of exiting with 75. SIGTERM to the coordinator always exits.
  virtual bool resumesAfterPreemption() { return false; }
};

/// An engine's file under engines/ defines one at namespace scope, and that is all it takes:
///
///     const EngineEntry entry("ray", makeEngine<RayEngine>);
struct EngineEntry {
  /// The options outlive the engine. It throws LaunchError for those that it cannot honour.
  using Maker = std::unique_ptr<Engine> (*)(const Options &);
  EngineEntry(const char *name, Maker maker) noexcept;

  const char *const name;
  const Maker maker;
  const EngineEntry *const next;
};

template <class Chosen>
std::unique_ptr<Engine> makeEngine(const Options &options) {
  return std::make_unique<Chosen>(options);
}

/// The engine that --on names. Throws LaunchError.
std::unique_ptr<Engine> chooseEngine(const Options &options);

/// The absolute path of this hpcm-run, which is also the agent.
std::string ownExecutable();

/// 64 random hexadecimal digits.
std::string drawSecret();

/// HPCM_AGENT_TIMEOUT: how long agents and the coordinator wait for each other. Throws LaunchError.
bootstrap::Seconds agentTimeout();

} // namespace hpcm::launcher
