#include "bootstrap/job.h"

#include "bootstrap/wire.h"

#include <array>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <stdexcept>
#include <sys/stat.h>
#include <thread>
#include <unistd.h>

namespace hpcm::bootstrap {
namespace {

std::optional<int> numberIn(const char *variable) {
  const char *text = std::getenv(variable);
  if (!text)
    return std::nullopt;
  int value = 0;
  const char *end = text + std::strlen(text);
  const auto [stop, error] = std::from_chars(text, end, value);
  return error == std::errc() && stop == end ? std::optional(value) : std::nullopt;
}

class LoneJob final : public Job {
public:
  LoneJob() : Job({}) {}
  std::vector<std::string> exchange(const std::string &mine, const Idle &) override {
    return {mine};
  }
  void leave() override {}
  void abort(int, const std::string &cause) override {
    std::fprintf(stderr, "hpcm: rank 0 %s\n", cause.c_str());
  }
};

/// Covers a rank that a wrapper command has moved out of the launcher's process group.
void dieWithLauncher(int socket) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  // The new thread inherits this mask, and so never takes one of the program's signals.
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread([socket] {
    pollfd watch{socket, POLLRDHUP, 0};
    while (poll(&watch, 1, -1) < 0)
      continue;
    if (!(watch.revents & POLLNVAL))
      std::raise(SIGKILL);
  }).detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

class LaunchedJob final : public Job {
public:
  LaunchedJob(Place place, int socket) : Job(place), socket(socket) { dieWithLauncher(socket); }

  std::vector<std::string> exchange(const std::string &mine, const Idle &idle) override {
    return round({Kind::Exchange, 0, mine}, idle);
  }
  void leave() override { round({Kind::Leave, 0, ""}, {}); }
  void abort(int status, const std::string &cause) override {
    sendAll(socket, encode({Kind::Abort, status, cause}));
  }

private:
  std::vector<std::string> round(const Frame &frame, const Idle &idle) {
    bool connected = sendAll(socket, encode(frame));
    std::vector<std::string> answers;
    while (std::ssize(answers) < place.size) {
      if (auto answer = reader.next()) {
        answers.push_back(std::move(answer->text));
        continue;
      }
      if (!connected)
        throw std::runtime_error("the launcher has gone");
      int milliseconds = -1;
      if (idle)
        milliseconds = idle() ? 0 : 1;
      pollfd watch{socket, POLLIN, 0};
      if (poll(&watch, 1, milliseconds) > 0)
        connected = reader.fill(socket);
    }
    return answers;
  }

  int socket;
  FrameReader reader;
};

/// Under another launcher each process would believe itself alone, and compute a wrong answer.
void refuseForeignLauncher() {
  for (const char *variable : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"})
    if (numberIn(variable).value_or(1) > 1)
      throw std::runtime_error(std::string("this program was started by another launcher (") +
                               variable + " is set); start it with hpcm-run");
}

} // namespace

std::unique_ptr<Job> joinJob() {
  if (!std::getenv(socketVariable)) {
    refuseForeignLauncher();
    return std::make_unique<LoneJob>();
  }
  const int socket = numberIn(socketVariable).value_or(-1);
  const Place place{numberIn(rankVariable).value_or(-1), numberIn(sizeVariable).value_or(0),
                    numberIn(localSizeVariable).value_or(0), numberIn(crowdedVariable) == 1};
  if (place.rank < 0 || place.rank >= place.size || place.localSize < 1)
    throw std::runtime_error("HPCM_RANK, HPCM_SIZE or HPCM_LOCAL_SIZE is not as hpcm-run set it");
  struct stat file{};
  if (fstat(socket, &file) != 0 || !S_ISSOCK(file.st_mode))
    throw std::runtime_error("the connection to hpcm-run is closed; a command that stands between "
                             "hpcm-run and the program must leave inherited descriptors open");
  // A program that this rank starts is not a rank of this job.
  fcntl(socket, F_SETFD, FD_CLOEXEC);
  unsetenv(socketVariable);
  // Standard output is a pipe to the launcher, which the C library would fill before flushing.
  static std::array<char, BUFSIZ> line;
  std::fflush(stdout);
  std::setvbuf(stdout, line.data(), _IOLBF, line.size());
  return std::make_unique<LaunchedJob>(place, socket);
}

std::string hostName() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

} // namespace hpcm::bootstrap
