// The ranks of one run, reached through their agents.
#pragma once

#include "launcher/hosts/fleet.h"
#include "launcher/hosts/harvest.h"
#include "launcher/link/incoming_file.h"
#include "launcher/ranks.h"

namespace hpcm::launcher {

class RemoteRanks final : public Ranks, Fleet::Listener {
public:
  /// Where what the agents send back goes, and where rank 0's standard input comes from.
  struct Places {
    Harvest &harvest;
    /// Each is empty unless the agents send such files.
    std::string checkpoints, records;
    bool hasPrivateFolders;
    int input;
  };

  RemoteRanks(Fleet &fleet, int ranks, Places places);

  /// Before `start`: the agent has been sent orders for these seats, and will say when it is ready.
  void expect(Agent &agent, const std::string &host, const Seating &seating);
  /// Whether each such agent has answered or is gone.
  bool hasSettled() const;
  bool isIntact() const;
  /// Whether each rank has exited, or has gone with its agent. One on a silent host has not.
  bool areAllGone() const;

  void start(RankEvents &listener) override;
  void watch(std::vector<pollfd> &watches) override;
  void serve(std::span<const pollfd> polled) override;
  bootstrap::Seconds patience() const override { return fleet.interval; }
  void send(int rank, Channel channel, const std::string &bytes) override;
  void sendToAll(const std::string &bytes) override;
  void signal(int number) override { tellAll({Message::Type::Signal, number}); }
  void kill() override { tellAll({Message::Type::Kill}); }
  std::uint64_t inputUnderWay() const override { return inputSent - inputTaken; }
  std::string hostOf(int rank) const override { return crews[rank]->host; }
  bool areCramped() const override { return fleet.hasCrampedAgent(); }
  void conclude(bool wantsFiles) override;
  bool hasConcluded() const override;

private:
  struct Crew {
    Agent &agent;
    std::string host;
    int firstRank, ranks;
    int running = ranks;
    bool isReady = false, hasFinished = false;
    std::unique_ptr<IncomingFile> file = {};
    /// Why the part that has just come could not be stored.
    std::string partFailure = {};
  };

  void heard(Agent &agent, const Message &message) override;
  void lost(Agent &agent) override;
  void lags(Agent &agent) override;
  void heardOfRank(Crew &crew, int rank, const Message &message);
  void heardFrame(Crew &crew, int rank, Channel channel, bootstrap::Frame frame);
  void heardOfFile(Crew &crew, const Message &message);
  void finishFile(Crew &crew, const std::string &senderFailure);
  void forwardInput();
  void tellAll(const Message &message);

  Fleet &fleet;
  const Places places;
  std::map<const Agent *, Crew> crewOf;
  /// By rank.
  std::vector<Crew *> crews;
  RankEvents *events = nullptr;
  bool wantsInput = false;
  std::uint64_t inputSent = 0, inputTaken = 0;
};

} // namespace hpcm::launcher
