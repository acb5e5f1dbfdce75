// The agents that have joined a job, and whether each is still there.
#pragma once

#include "launcher/hosts/door.h"

namespace hpcm::launcher {

struct Agent {
  bool isUsable() const { return loss.empty() && !isLeaving; }

  Connection link;
  Offer offer;
  /// Why it is gone; empty while it is not.
  std::string loss = {};
  bool isLeaving = false;
  /// Another has joined under its name.
  bool isReplaced = false;
  bool wasSentProgram = false;
  /// Since anything, and since a heartbeat, has come from it.
  bootstrap::Seconds silence{}, sinceHeartbeat{};
  /// What to add to a time of its clock, in nanoseconds, to have one of ours.
  std::int64_t clockOffset = 0;
};

/// Members may throw the engine's LaunchError.
class Fleet {
public:
  class Listener {
  public:
    /// To be rid of the agent, throw std::runtime_error.
    virtual void heard(Agent &agent, const Message &message) = 0;
    virtual void lost(Agent &agent) = 0;
    /// It is sending, but its heartbeats are stuck behind that.
    virtual void lags(Agent &agent) = 0;

  protected:
    ~Listener() = default;
  };

  Fleet(Engine &engine, bootstrap::Seconds freezeTimeout);
  Fleet(const Fleet &) = delete;
  ~Fleet() { dismiss(false); }

  void watch(std::vector<pollfd> &watches);
  /// Takes those, after poll(), at least once an interval. The listener may be null.
  void serve(std::span<const pollfd> polled, Listener *listener);
  bool hasCrampedAgent() const;
  /// Between runs: has the engine replace the agents that are gone, leaving or cramped.
  void sweep();
  void reject(Agent &agent, const std::string &reason);
  /// Ends all agents, and gives them a moment to clean up.
  void dismiss(bool isToBeResumed);

  Door door;
  std::list<Agent> agents;
  const std::chrono::milliseconds interval;

private:
  void receive(Agent &agent, Listener *listener);
  void admit(Door::Guest guest, Listener *listener);
  static void lose(Agent &agent, const std::string &cause, Listener *listener);

  Engine &engine;
  const bootstrap::Seconds timeout;
  std::chrono::steady_clock::time_point lastPass = std::chrono::steady_clock::now();
};

} // namespace hpcm::launcher
