// One run on one agent: it takes the run's files, starts the ranks and relays their channels.
#pragma once

#include "launcher/agent/workplace.h"
#include "launcher/link/incoming_file.h"
#include "launcher/local_ranks.h"

namespace hpcm::launcher {

/// Its ranks die with it. Members throw std::runtime_error if the job cannot go on.
class Shift final : RankEvents {
public:
  /// Ranks start with `signalMask`.
  Shift(Orders orders, Connection &link, Workplace &workplace, const sigset_t &signalMask);

  /// Takes the messages from `FileStart` to `Finish`.
  void obey(const Message &message);
  /// Adds to the descriptors to poll. `serve` then takes those.
  void watch(std::vector<pollfd> &watches);
  void serve(std::span<const pollfd> polled);
  /// On SIGCHLD.
  void reap();

private:
  void wrote(int rank, Stream stream, std::string_view text) override;
  void heard(int rank, Channel channel, const bootstrap::Frame &frame) override;
  void garbled(int rank, const std::string &reason) override;
  void changed(int rank, int waitStatus) override;

  void receiveFile(const Message &message);
  void prepare(std::int64_t clockOffset);
  void start();
  void setEnvironment(const std::string &folder);
  void pipeInput();
  void feedInput();
  void command(const Message &message);
  void makeRoomForParts(const std::string &frames);
  void finish(bool wantsFiles);
  bool carriesParts() const { return !orders.isShared && !orders.checkpointFolder.empty(); }

  const Orders orders;
  Connection &link;
  Workplace &workplace;
  const sigset_t &signalMask;
  std::optional<IncomingFile> file;
  Options options;
  std::optional<LocalRanks> ranks;
  /// The pipe that rank 0 reads, what has yet to go into it, and how much has.
  Descriptor feeder;
  std::string input;
  std::uint64_t fed = 0;
  /// That of the last attempt at a checkpoint.
  std::filesystem::path partialFolder;
};

} // namespace hpcm::launcher
