#include "launcher/agent/shift.h"

#include "checkpoint/format/layout.h"
#include "checkpoint/protocol.h"
#include "launcher/link/sockets.h"
#include "profile/profiler.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

namespace hpcm::launcher {
namespace {

namespace fs = std::filesystem;
using bootstrap::Kind;
using Purpose = FileHeader::Purpose;
using Type = Message::Type;

/// With more than this on its way to the coordinator, the ranks wait with their output.
constexpr std::size_t longestBacklog = 1 << 20;

} // namespace

Shift::Shift(Orders orders, Connection &link, Workplace &workplace, const sigset_t &signalMask)
    : orders(std::move(orders)), link(link), workplace(workplace), signalMask(signalMask) {
  workplace.clear();
}

void Shift::obey(const Message &message) {
  switch (message.type) {
  case Type::FileStart:
  case Type::FileData:
  case Type::FileEnd:
    receiveFile(message);
    break;
  case Type::Delivered:
    prepare(unpack<std::int64_t>(message.body));
    break;
  case Type::Start:
    start();
    break;
  default:
    if (ranks)
      command(message);
  }
}

void Shift::receiveFile(const Message &message) {
  if (message.type == Type::FileStart) {
    const auto header = unpack<FileHeader>(message.body);
    file.emplace(workplace.folderFor(header.purpose), header);
  } else if (message.type == Type::FileData) {
    file.value().append(message.body);
  } else if (const std::string failure = file.value().finish(message.body, false);
             !failure.empty()) {
    throw std::runtime_error("cannot receive '" + file->header.name + "': " + failure);
  }
}

void Shift::prepare(std::int64_t clockOffset) {
  if (!orders.isShared) {
    if (orders.showsOwnFiles)
      workplace.show(orders.folder);
    workplace.noteInputs();
  }
  if (carriesParts())
    fs::create_directory(workplace.folderFor(Purpose::Part) / checkpoint::journalName);
  if (orders.isProfiled)
    for (const fs::path &record : fs::directory_iterator(workplace.folderFor(Purpose::Record)))
      profile::shiftRecord(record, -clockOffset);
  link.send({Type::Ready});
}

void Shift::setEnvironment(const std::string &folder) {
  options.environment = orders.environment;
  const auto set = [&](const char *name, const std::string &value) {
    options.environment.emplace_back(name, value);
  };
  set("PWD", folder);
  if (carriesParts())
    set(checkpoint::carriedVariable, folder);
  if (orders.isProfiled)
    set(profile::folderVariable, workplace.folderFor(Purpose::Record));
  const std::string libraries = workplace.hasLibraries()
                                    ? workplace.folderFor(Purpose::Library).string()
                                    : orders.libraryPath;
  if (const char *others = options.variable("LD_LIBRARY_PATH"); !libraries.empty())
    set("LD_LIBRARY_PATH", libraries + (others && *others ? std::string(":") + others : ""));
  // UCX would also try devices that lead to no other host, such as a bridge of containers.
  if (const std::string device = deviceOf(link.descriptor());
      !device.empty() && !options.variable("UCX_NET_DEVICES") && !fs::exists("/dev/infiniband"))
    set("UCX_NET_DEVICES", device);
}

void Shift::start() {
  const std::string folder =
      orders.isShared ? orders.folder : workplace.folderFor(Purpose::Work).string();
  if (chdir(folder.c_str()) != 0)
    throw std::runtime_error("cannot enter '" + folder + "': " + std::strerror(errno));
  options.ranks = orders.ranks;
  options.bind = orders.binds;
  options.command = orders.command;
  if (!orders.shippedProgram.empty())
    options.command.at(0) = workplace.folderFor(Purpose::Program) / orders.shippedProgram;
  setEnvironment(folder);
  std::optional<Recovery::Start> checkpoints;
  if (!orders.checkpointFolder.empty())
    checkpoints = {.folder = carriesParts() ? workplace.folderFor(Purpose::Part).string()
                                            : orders.checkpointFolder,
                   .resumed = orders.resumed,
                   .input = STDIN_FILENO,
                   .run = orders.run};
  ranks.emplace(options, orders.seating, signalMask, checkpoints);
  // Only now, or the ranks' guard would hold the pipe open.
  pipeInput();
  ranks->start(*this);
}

void Shift::pipeInput() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    throw std::runtime_error(std::string("cannot start the ranks: ") + std::strerror(errno));
  dup2(Descriptor(ends[0]).get(), STDIN_FILENO);
  feeder = Descriptor(ends[1]);
  fcntl(feeder.get(), F_SETFL, O_NONBLOCK);
}

void Shift::feedInput() {
  const ssize_t length = std::max<ssize_t>(write(feeder.get(), input.data(), input.size()), 0);
  fed += length;
  if (input.erase(0, length).empty())
    link.send({Type::Fed});
}

void Shift::command(const Message &message) {
  switch (message.type) {
  case Type::JobFrame:
    if (message.number < 0)
      ranks->sendToAll(message.body);
    else
      ranks->send(message.number, Channel::Job, message.body);
    break;
  case Type::CheckpointFrame:
    if (carriesParts())
      makeRoomForParts(message.body);
    ranks->send(message.number, Channel::Checkpoints, message.body);
    break;
  case Type::Input:
    input += message.body;
    if (message.body.empty())
      feeder.close();
    break;
  case Type::Signal:
    ranks->signal(message.number);
    break;
  case Type::Kill:
    ranks->kill();
    break;
  case Type::Finish:
    finish(message.number != 0);
    break;
  default:
    throw std::runtime_error("the coordinator spoke out of turn");
  }
}

void Shift::makeRoomForParts(const std::string &frames) {
  for (bootstrap::FrameReader reader(frames); const auto frame = reader.next();) {
    if (frame->kind != Kind::Target)
      continue;
    const fs::path folder = checkpoint::numberedFolder(workplace.folderFor(Purpose::Part),
                                                       checkpoint::partialPrefix, frame->code);
    // If either fails, the rank's save does, and says why.
    std::error_code ignored;
    if (const fs::path last = std::exchange(partialFolder, folder); last != folder)
      fs::remove_all(last, ignored);
    fs::create_directory(folder, ignored);
  }
}

void Shift::finish(bool wantsFiles) {
  ranks->conclude(wantsFiles);
  ranks.reset();
  // The next run must not wait for the parts of a checkpoint that nobody will commit.
  if (!wantsFiles)
    link.cancelFiles();
  if (wantsFiles && !orders.isShared)
    workplace.sendResults(link);
  if (orders.isProfiled)
    for (const fs::path &record : fs::directory_iterator(workplace.folderFor(Purpose::Record)))
      link.sendFile({Purpose::Record, record.filename()}, record);
  link.sendAfterFiles({Type::Finished});
}

void Shift::watch(std::vector<pollfd> &watches) {
  if (!ranks)
    return;
  watches.push_back({input.empty() ? -1 : feeder.get(), POLLOUT, 0});
  ranks->isOutputHeld = link.backlog() > longestBacklog;
  ranks->watch(watches);
}

void Shift::serve(std::span<const pollfd> polled) {
  if (!ranks)
    return;
  if (polled[0].revents)
    feedInput();
  ranks->serve(polled.subspan(1));
}

void Shift::reap() {
  if (ranks)
    ranks->reap();
}

void Shift::wrote(int rank, Stream stream, std::string_view text) {
  link.send({stream == Stream::Output ? Type::Output : Type::Errors, rank, std::string(text)});
}

void Shift::heard(int rank, Channel channel, const bootstrap::Frame &frame) {
  const Message message{channel == Channel::Job ? Type::JobFrame : Type::CheckpointFrame, rank,
                        bootstrap::encode(frame)};
  // At these the rank waits, while the coordinator notes how far its streams have come.
  if (frame.kind == Kind::Reached || frame.kind == Kind::Restored) {
    ranks->catchUp(rank);
    if (int waiting = 0; rank == 0 && ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0)
      link.send({Type::Taken, 0, pack(fed - waiting)});
  }
  if (frame.kind != Kind::Saved || !carriesParts()) {
    link.send(message);
    return;
  }
  const std::string name =
      checkpoint::partialPrefix + std::to_string(frame.code) + "/" + checkpoint::partName(rank);
  link.sendFile({Purpose::Part, name}, workplace.folderFor(Purpose::Part) / name);
  link.sendAfterFiles(message);
}

void Shift::garbled(int rank, const std::string &reason) {
  link.send({Type::Garbled, rank, reason});
}

void Shift::changed(int rank, int waitStatus) {
  ranks->drain(rank);
  link.send({Type::Changed, rank, pack(waitStatus)});
}

} // namespace hpcm::launcher
