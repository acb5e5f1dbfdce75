#include "launcher/hosts/remote_ranks.h"

#include "checkpoint/format/layout.h"
#include "launcher/restart/input_replay.h"
#include "profile/profiler.h"

#include <algorithm>
#include <ranges>
#include <sys/wait.h>

namespace hpcm::launcher {

using Purpose = FileHeader::Purpose;
using Type = Message::Type;

RemoteRanks::RemoteRanks(Fleet &fleet, int ranks, Places places)
    : fleet(fleet), places(std::move(places)), crews(ranks) {}

void RemoteRanks::expect(Agent &agent, const std::string &host, const Seating &seating) {
  const int first = seating.seats.front().rank, count = static_cast<int>(seating.seats.size());
  Crew &crew = crewOf.try_emplace(&agent, Crew{agent, host, first, count}).first->second;
  std::fill_n(crews.begin() + first, count, &crew);
}

bool RemoteRanks::hasSettled() const {
  return std::ranges::all_of(
      crewOf, [](const auto &each) { return each.second.isReady || !each.first->loss.empty(); });
}

bool RemoteRanks::isIntact() const {
  return std::ranges::all_of(crewOf, [](const auto &each) { return each.first->isUsable(); });
}

bool RemoteRanks::areAllGone() const {
  return std::ranges::all_of(crewOf, [](const auto &each) {
    return each.second.running == 0 || each.first->link.hasEnded();
  });
}

void RemoteRanks::start(RankEvents &listener) {
  events = &listener;
  wantsInput = true;
  tellAll({Type::Start});
}

void RemoteRanks::tellAll(const Message &message) {
  for (auto &[agent, crew] : crewOf)
    crew.agent.link.send(message);
}

void RemoteRanks::watch(std::vector<pollfd> &watches) {
  watches.push_back({wantsInput && !isInBackgroundOf(places.input) ? places.input : -1, POLLIN, 0});
  fleet.watch(watches);
}

void RemoteRanks::serve(std::span<const pollfd> polled) {
  if (polled[0].revents)
    forwardInput();
  fleet.serve(polled.subspan(1), this);
}

void RemoteRanks::forwardInput() {
  std::string chunk(64 << 10, '\0');
  const ssize_t length = read(places.input, chunk.data(), chunk.size());
  if (length < 0 && (errno == EAGAIN || errno == EINTR))
    return;
  chunk.resize(std::max<ssize_t>(length, 0));
  inputSent += chunk.size();
  wantsInput = false;
  crews[0]->agent.link.send({Type::Input, 0, std::move(chunk)});
}

void RemoteRanks::send(int rank, Channel channel, const std::string &bytes) {
  crews[rank]->agent.link.send(
      {channel == Channel::Job ? Type::JobFrame : Type::CheckpointFrame, rank, bytes});
}

void RemoteRanks::sendToAll(const std::string &bytes) { tellAll({Type::JobFrame, -1, bytes}); }

void RemoteRanks::conclude(bool wantsFiles) { tellAll({Type::Finish, wantsFiles}); }

bool RemoteRanks::hasConcluded() const {
  return std::ranges::all_of(crewOf, [](const auto &each) {
    return each.second.hasFinished || !each.first->loss.empty();
  });
}

void RemoteRanks::lost(Agent &agent) {
  const auto found = crewOf.find(&agent);
  if (!events || found == crewOf.end())
    return;
  const Crew &crew = found->second;
  if (crew.hasFinished || (crew.running == 0 && !places.hasPrivateFolders))
    return;
  for (int rank = crew.firstRank; rank < crew.firstRank + crew.ranks; ++rank)
    events->lost(rank, "was lost: " + agent.loss);
}

// Its ranks' heartbeats are in the same queue, so their silence says nothing.
void RemoteRanks::lags(Agent &agent) {
  const auto found = crewOf.find(&agent);
  if (!events || found == crewOf.end())
    return;
  const Crew &crew = found->second;
  for (int rank = crew.firstRank; rank < crew.firstRank + crew.ranks; ++rank)
    events->heard(rank, Channel::Job, {bootstrap::Kind::Heartbeat, 0, ""});
}

void RemoteRanks::heard(Agent &agent, const Message &message) {
  const auto found = crewOf.find(&agent);
  if (found == crewOf.end())
    return;
  Crew &crew = found->second;
  switch (message.type) {
  case Type::Failure:
    throw LaunchError("on " + crew.host + ": " + message.body,
                      message.number > 0 && message.number < 256 ? message.number : 1);
  case Type::Ready:
    crew.isReady = true;
    break;
  case Type::Leaving:
    if (events && crew.running > 0)
      events->leaving(crew.firstRank);
    break;
  case Type::FileStart:
  case Type::FileData:
  case Type::FileEnd:
    heardOfFile(crew, message);
    break;
  case Type::Fed:
    wantsInput = true;
    break;
  case Type::Taken:
    inputTaken = std::min(unpack<std::uint64_t>(message.body), inputSent);
    break;
  case Type::Finished:
    crew.hasFinished = true;
    break;
  default:
    if (!events || message.number < crew.firstRank || message.number >= crew.firstRank + crew.ranks)
      throw std::runtime_error("it spoke out of turn");
    heardOfRank(crew, message.number, message);
  }
}

void RemoteRanks::heardOfRank(Crew &crew, int rank, const Message &message) {
  switch (message.type) {
  case Type::Output:
  case Type::Errors:
    events->wrote(rank, message.type == Type::Output ? Stream::Output : Stream::Errors,
                  message.body);
    break;
  case Type::JobFrame:
  case Type::CheckpointFrame:
    for (bootstrap::FrameReader reader(message.body); auto frame = reader.next();)
      heardFrame(crew, rank, message.type == Type::JobFrame ? Channel::Job : Channel::Checkpoints,
                 std::move(*frame));
    break;
  case Type::Garbled:
    events->garbled(rank, message.body);
    break;
  case Type::Changed: {
    const int status = unpack<int>(message.body);
    crew.running -= WIFEXITED(status) || WIFSIGNALED(status);
    events->changed(rank, status);
    break;
  }
  default:
    throw std::runtime_error("it spoke out of turn");
  }
}

void RemoteRanks::heardFrame(Crew &crew, int rank, Channel channel, bootstrap::Frame frame) {
  if (frame.kind == bootstrap::Kind::Saved && !crew.partFailure.empty())
    frame = {bootstrap::Kind::SaveFailed, frame.code, std::exchange(crew.partFailure, {})};
  try {
    events->heard(rank, channel, frame);
  } catch (const std::runtime_error &error) {
    events->garbled(rank, error.what());
  }
}

void RemoteRanks::heardOfFile(Crew &crew, const Message &message) {
  if ((crew.file != nullptr) == (message.type == Type::FileStart))
    throw std::runtime_error("it spoke of a file out of turn");
  if (message.type == Type::FileData) {
    crew.file->append(message.body);
  } else if (message.type == Type::FileEnd) {
    finishFile(crew, message.body);
  } else if (auto header = unpack<FileHeader>(message.body); header.purpose == Purpose::Work) {
    crew.file = std::make_unique<IncomingFile>(places.harvest.folderFor(crew.firstRank), header);
  } else if (header.purpose == Purpose::Record && !places.records.empty()) {
    // Half a record must not take the place of a whole one.
    header.name += ".new";
    crew.file = std::make_unique<IncomingFile>(places.records, header);
  } else if (header.purpose == Purpose::Part && !places.checkpoints.empty()) {
    // The folder of an attempt that has been called off stays away.
    const std::filesystem::path name = header.name;
    if (!header.name.starts_with(checkpoint::partialPrefix) || std::ranges::distance(name) != 2)
      throw std::runtime_error("it sent a part that belongs to no attempt");
    header.name = name.filename();
    crew.file = std::make_unique<IncomingFile>(places.checkpoints / name.parent_path(), header);
  } else {
    throw std::runtime_error("it sent a file that nobody has asked for");
  }
}

void RemoteRanks::finishFile(Crew &crew, const std::string &senderFailure) {
  IncomingFile &file = *crew.file;
  const Purpose purpose = file.header.purpose;
  const std::string failure = file.finish(senderFailure, purpose != Purpose::Record);
  if (purpose == Purpose::Part) {
    crew.partFailure = failure;
  } else if (purpose == Purpose::Work && !failure.empty()) {
    places.harvest.fail("cannot bring back '" + file.header.name + "' from " + crew.host + ": " +
                        failure);
    unlink(file.path.c_str());
  } else if (purpose == Purpose::Record && failure.empty()) {
    profile::shiftRecord(file.path, crew.agent.clockOffset);
    std::rename(file.path.c_str(), (file.path.parent_path() / file.path.stem()).c_str());
  }
  crew.file.reset();
}

} // namespace hpcm::launcher
