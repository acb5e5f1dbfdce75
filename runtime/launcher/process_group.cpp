#include "launcher/process_group.h"

#include "bootstrap/wire.h"
#include "checkpoint/protocol.h"
#include "launcher/argument_vector.h"

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

namespace hpcm::launcher {
namespace {

int checked(int result) {
  if (result < 0)
    throw LaunchError(std::string("cannot start the ranks: ") + std::strerror(errno), 1);
  return result;
}

/// The reading end, then the writing end.
std::pair<Descriptor, Descriptor> makePipe() {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC));
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

std::pair<Descriptor, Descriptor> makeSockets() {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()));
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

[[noreturn]] void standGuard(int lifeline) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  if (setpgid(0, 0) != 0)
    _exit(1);
  prctl(PR_SET_NAME, "hpcm-guard");
  char nothing = 0;
  while (read(lifeline, &nothing, 1) < 0 && errno == EINTR)
    continue;
  kill(0, SIGKILL);
  _exit(0);
}

/// The ranks are a background group, which a controlling terminal would stop when rank 0 reads.
void leaveTerminal() {
  const Descriptor terminal(open("/dev/tty", O_RDONLY | O_CLOEXEC));
  if (terminal)
    ioctl(terminal.get(), TIOCNOTTY);
}

void bindTo(const Processors &share) {
  cpu_set_t set;
  CPU_ZERO(&set);
  for (const int processor : share)
    CPU_SET(processor, &set);
  // Where this is refused, the rank still runs correctly.
  sched_setaffinity(0, sizeof set, &set);
}

/// The program's own descriptors must get the same numbers in every run.
int inheritOutOfTheWay(int descriptor) {
  const int moved = checkpoint::moveOutOfTheWay(descriptor);
  fcntl(moved, F_SETFD, 0);
  return moved;
}

void joinCheckpoints(const Recovery::Start &start, int rank, int socket) {
  if (rank == 0)
    dup2(start.input, STDIN_FILENO);
  setenv(checkpoint::folderVariable, start.folder.c_str(), 1);
  setenv(checkpoint::resumedVariable, std::to_string(start.resumed).c_str(), 1);
  setenv(checkpoint::runVariable, std::to_string(start.run).c_str(), 1);
  setenv(checkpoint::socketVariable, std::to_string(inheritOutOfTheWay(socket)).c_str(), 1);
  if (start.lock >= 0)
    setenv(checkpoint::lockVariable, std::to_string(inheritOutOfTheWay(start.lock)).c_str(), 1);
}

/// Returns only on failure, with errno set. Like mpirun, it also looks in the current folder.
void execute(std::vector<std::string> command) {
  const std::vector<char *> words = argumentVector(command);
  execvp(words[0], words.data());
  if (errno == ENOENT)
    execv(words[0], words.data());
}

} // namespace

ProcessGroup::ProcessGroup(const Options &options, Seating seating, const sigset_t &signalMask,
                           std::optional<Recovery::Start> checkpoints)
    : seating(std::move(seating)), options(options), signalMask(signalMask),
      checkpoints(std::move(checkpoints)) {
  auto [guardEnd, ourEnd] = makePipe();
  guard = checked(fork());
  if (guard == 0) {
    ourEnd.close();
    if (this->checkpoints)
      close(this->checkpoints->feeder);
    standGuard(guardEnd.get());
  }
  setpgid(guard, guard);
  lifeline = std::move(ourEnd);
}

ProcessGroup::~ProcessGroup() {
  signal(SIGKILL);
  waitpid(guard, nullptr, 0);
}

void ProcessGroup::signal(int number) const { kill(-guard, number); }

RankProcess ProcessGroup::start(const Seat &seat) {
  auto [output, rankOutput] = makePipe();
  auto [errors, rankErrors] = makePipe();
  auto [socket, rankSocket] = makeSockets();
  auto [checkpointSocket, rankCheckpointSocket] =
      checkpoints ? makeSockets() : std::pair<Descriptor, Descriptor>();
  // Closed by a successful exec; otherwise it carries errno.
  auto [outcome, rankOutcome] = makePipe();

  const pid_t id = checked(fork());
  if (id == 0) {
    becomeRank(seat, rankOutput.get(), rankErrors.get(), rankSocket.get(),
               rankCheckpointSocket.get());
    const int error = errno;
    _exit(write(rankOutcome.get(), &error, sizeof error) < 0 ? 126 : 127);
  }
  rankOutcome.close();
  if (int error = 0; read(outcome.get(), &error, sizeof error) > 0)
    throw LaunchError("cannot run '" + options.command[0] + "': " + std::strerror(error),
                      error == ENOENT ? 127 : 126);
  fcntl(output.get(), F_SETFL, O_NONBLOCK);
  fcntl(errors.get(), F_SETFL, O_NONBLOCK);
  return {id, std::move(output), std::move(errors), std::move(socket), std::move(checkpointSocket)};
}

void ProcessGroup::becomeRank(const Seat &seat, int output, int errors, int socket,
                              int checkpointSocket) const {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (setpgid(0, guard) != 0)
    return;
  leaveTerminal();
  if (options.bind)
    bindTo(seat.processors);
  if (seat.rank != 0)
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(errors, STDERR_FILENO);
  fcntl(socket, F_SETFD, 0);
  setEnvironment(seat, checkpoints ? inheritOutOfTheWay(socket) : socket);
  if (checkpoints)
    joinCheckpoints(*checkpoints, seat.rank, checkpointSocket);
  sigprocmask(SIG_SETMASK, &signalMask, nullptr);
  execute(options.command);
}

void ProcessGroup::setEnvironment(const Seat &seat, int socket) const {
  for (const auto &[name, value] : options.environment)
    setenv(name.c_str(), value.c_str(), 1);
  const auto set = [](std::initializer_list<const char *> names, int value) {
    for (const char *name : names)
      setenv(name, std::to_string(value).c_str(), 1);
  };
  // Legacy codes choose their GPU by their home MPI's variables, before they initialize it.
  set({bootstrap::localRankVariable, "OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK",
       "MPI_LOCALRANKID"},
      seat.localRank);
  set({bootstrap::localSizeVariable, "OMPI_COMM_WORLD_LOCAL_SIZE", "MV2_COMM_WORLD_LOCAL_SIZE",
       "MPI_LOCALNRANKS"},
      seating.localSize);
  set({bootstrap::rankVariable}, seat.rank);
  set({bootstrap::sizeVariable}, options.ranks);
  set({bootstrap::socketVariable}, socket);
  set({bootstrap::crowdedVariable}, seating.isCrowded ? 1 : 0);
  if (seat.gpus)
    for (const char *name : gpuVariables)
      setenv(name, seat.gpus->c_str(), 1);
}

} // namespace hpcm::launcher
