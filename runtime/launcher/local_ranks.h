// Ranks that are children of this process: all of a job's, or an agent's.
#pragma once

#include "launcher/process_group.h"
#include "launcher/ranks.h"

#include <map>

namespace hpcm::launcher {

class LocalRanks final : public Ranks {
public:
  /// As for a ProcessGroup.
  LocalRanks(const Options &options, Seating seating, const sigset_t &signalMask,
             std::optional<Recovery::Start> checkpoints);

  void start(RankEvents &listener) override;
  void watch(std::vector<pollfd> &watches) override;
  void serve(std::span<const pollfd> polled) override;
  void reap() override;
  void send(int rank, Channel channel, const std::string &bytes) override;
  void sendToAll(const std::string &bytes) override;
  void signal(int number) override { group.signal(number); }
  void kill() override;
  void catchUp(int rank) override { relayAll(rank, Stream::Output); }
  std::string hostOf(int rank) const override;
  void conclude(bool wantsFiles) override;

  /// Takes in all that the rank has written to either stream.
  void drain(int rank);
  /// While so, `watch` leaves out their output, and the ranks wait when their pipes are full.
  bool isOutputHeld = false;

private:
  struct Member {
    RankProcess process;
    bootstrap::FrameReader jobFrames = {}, checkpointFrames = {};
  };

  bool relay(int rank, Stream stream);
  void relayAll(int rank, Stream stream);
  void listen(int rank);
  void listenOn(int rank, Channel channel, Descriptor &socket, bootstrap::FrameReader &reader);

  ProcessGroup group;
  std::map<int, Member> members;
  RankEvents *events = nullptr;
};

} // namespace hpcm::launcher
