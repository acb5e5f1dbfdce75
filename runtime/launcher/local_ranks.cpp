#include "launcher/local_ranks.h"

#include "bootstrap/job.h"

#include <array>
#include <sys/wait.h>

namespace hpcm::launcher {

LocalRanks::LocalRanks(const Options &options, Seating seating, const sigset_t &signalMask,
                       std::optional<Recovery::Start> checkpoints)
    : group(options, std::move(seating), signalMask, std::move(checkpoints)) {}

void LocalRanks::start(RankEvents &listener) {
  events = &listener;
  for (const Seat &seat : group.seating.seats)
    members.emplace(seat.rank, Member{group.start(seat)});
}

void LocalRanks::watch(std::vector<pollfd> &watches) {
  for (const auto &[rank, member] : members) {
    const RankProcess &process = member.process;
    for (const Descriptor *pipe : {&process.output, &process.errors})
      watches.push_back({isOutputHeld ? -1 : pipe->get(), POLLIN, 0});
    for (const Descriptor *socket : {&process.socket, &process.checkpointSocket})
      watches.push_back({socket->get(), POLLIN, 0});
  }
}

void LocalRanks::serve(std::span<const pollfd> polled) {
  for (const auto &[rank, member] : members) {
    if (polled[0].revents)
      relay(rank, Stream::Output);
    if (polled[1].revents)
      relay(rank, Stream::Errors);
    if (polled[2].revents || polled[3].revents)
      listen(rank);
    polled = polled.subspan(4);
  }
}

/// One read takes all that a pipe of the default size can hold. Returns whether it may hold more.
bool LocalRanks::relay(int rank, Stream stream) {
  RankProcess &process = members.at(rank).process;
  Descriptor &pipe = stream == Stream::Output ? process.output : process.errors;
  std::array<char, 65536> chunk;
  const ssize_t length = pipe ? read(pipe.get(), chunk.data(), chunk.size()) : -1;
  if (length > 0)
    events->wrote(rank, stream, {chunk.data(), static_cast<size_t>(length)});
  if (length == 0)
    pipe.close();
  return length == std::ssize(chunk);
}

void LocalRanks::relayAll(int rank, Stream stream) {
  // Bounded, since something that the rank started may still be writing.
  constexpr int mostReads = 64;
  for (int reads = 0; reads < mostReads && relay(rank, stream);)
    ++reads;
}

void LocalRanks::drain(int rank) {
  relayAll(rank, Stream::Output);
  relayAll(rank, Stream::Errors);
}

void LocalRanks::conclude(bool) {
  for (const auto &[rank, member] : members)
    drain(rank);
}

void LocalRanks::listen(int rank) {
  Member &member = members.at(rank);
  listenOn(rank, Channel::Checkpoints, member.process.checkpointSocket, member.checkpointFrames);
  listenOn(rank, Channel::Job, member.process.socket, member.jobFrames);
}

void LocalRanks::listenOn(int rank, Channel channel, Descriptor &socket,
                          bootstrap::FrameReader &reader) {
  if (socket && !reader.fill(socket.get()))
    socket.close();
  try {
    while (const auto frame = reader.next())
      events->heard(rank, channel, *frame);
  } catch (const std::runtime_error &error) {
    events->garbled(rank, error.what());
    socket.close();
  }
}

void LocalRanks::reap() {
  for (auto &[rank, member] : members) {
    pid_t &id = member.process.id;
    int status = 0;
    if (id == 0 || waitpid(id, &status, WNOHANG | WUNTRACED | WCONTINUED) <= 0)
      continue;
    if (!WIFSTOPPED(status) && !WIFCONTINUED(status)) {
      id = 0;
      // An abort is announced just before the exit, and explains it.
      listen(rank);
    }
    events->changed(rank, status);
  }
}

void LocalRanks::send(int rank, Channel channel, const std::string &bytes) {
  const RankProcess &process = members.at(rank).process;
  bootstrap::sendAll((channel == Channel::Job ? process.socket : process.checkpointSocket).get(),
                     bytes);
}

void LocalRanks::sendToAll(const std::string &bytes) {
  for (const auto &[rank, member] : members)
    send(rank, Channel::Job, bytes);
}

void LocalRanks::kill() {
  for (const auto &[rank, member] : members)
    if (member.process.id != 0)
      ::kill(member.process.id, SIGKILL);
}

std::string LocalRanks::hostOf(int) const { return bootstrap::hostName(); }

} // namespace hpcm::launcher
