#include "bootstrap/job.h"

#include "bootstrap/launcher_link.h"
#include "bootstrap/pmix_job.h"
#include "bootstrap/timeouts.h"

#include <array>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <stdexcept>
#include <sys/stat.h>
#include <unistd.h>
#include <utility>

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

  bool reportStall(const Stall &stall) override {
    last = stall;
    return true;
  }
  void confirmStall() override {
    if (!last.overdue)
      return;
    std::fflush(stdout);
    abort(1, "is in a deadlock: it " + last.description);
    _exit(1);
  }
  bool mustBuffer() override { return false; }

private:
  Stall last;
};

class LaunchedJob final : public Job {
public:
  LaunchedJob(Place place, int socket)
      : Job(place), link(*new LauncherLink(
                        socket, heartbeatInterval(freezeTimeout(std::getenv(freezeVariable))))) {}

  std::vector<std::string> exchange(const std::string &mine, const Idle &idle) override {
    return round({Kind::Exchange, 0, mine}, idle);
  }
  void leave() override {
    round({Kind::Leave, 0, ""}, {});
    link.stopHeartbeats();
  }
  void abort(int status, const std::string &cause) override {
    link.send({Kind::Abort, status, cause});
  }

  bool reportStall(const Stall &stall) override {
    toldToBuffer = false;
    report = report == INT32_MAX ? 0 : report + 1;
    return link.trySend({Kind::Stalled, report, stall.encode()});
  }
  void confirmStall() override {
    // The question was read before the caller last looked, so the reply tells of a later moment.
    // A rank whose exchange is being answered is about to move.
    if (question && answers.empty() && link.trySend({Kind::StillStalled, *question, ""}))
      question.reset();
    receive();
  }
  bool mustBuffer() override {
    receive();
    return std::exchange(toldToBuffer, false);
  }

private:
  void receive() {
    connected = connected && reader.fill(link.socket);
    while (auto frame = reader.next()) {
      if (frame->kind == Kind::Question)
        question = frame->code;
      else if (frame->kind == Kind::Buffer)
        toldToBuffer = frame->code == report;
      else
        answers.push_back(std::move(frame->text));
    }
  }

  std::vector<std::string> round(const Frame &frame, const Idle &idle) {
    connected = link.send(frame);
    while (std::ssize(answers) < place.size) {
      if (!connected)
        throw std::runtime_error("the launcher has gone");
      int milliseconds = -1;
      if (idle)
        milliseconds = idle() ? 0 : 1;
      pollfd watch{link.socket, POLLIN, 0};
      if (poll(&watch, 1, milliseconds) > 0)
        receive();
    }
    return std::exchange(answers, {});
  }

  LauncherLink &link;
  FrameReader reader;
  bool connected = true;
  std::vector<std::string> answers;
  std::optional<std::int32_t> question;
  std::int32_t report = 0;
  bool toldToBuffer = false;
};

/// Standard output is a pipe to the launcher, which the C library would fill before flushing.
void flushEveryLine() {
  static std::array<char, BUFSIZ> line;
  std::fflush(stdout);
  std::setvbuf(stdout, line.data(), _IOLBF, line.size());
}

/// The variable that shows another launcher to have started several processes; null if none does.
const char *signOfSeveralProcesses() {
  for (const char *size : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE",
                           "SLURM_STEP_NUM_TASKS", "FLUX_JOB_SIZE"})
    if (numberIn(size).value_or(1) > 1)
      return size;
  // The rest do not tell the size. Where only the rank shows it, the job fails by the other ranks.
  if (std::getenv("PMI_PORT"))
    return "PMI_PORT";
  for (const char *rank : {"PMIX_RANK", "PMI_RANK", "PALS_RANKID", "ALPS_APP_PE"})
    if (numberIn(rank).value_or(0) > 0)
      return rank;
  return nullptr;
}

std::unique_ptr<Job> joinForeignJob() {
  std::string obstacle = "it offers no PMIx";
  if (std::getenv(pmixVariable)) {
    try {
      std::unique_ptr<Job> job = joinPmixJob();
      flushEveryLine();
      return job;
    } catch (const std::runtime_error &error) {
      obstacle = error.what();
    }
  }
  const char *sign = signOfSeveralProcesses();
  const bool knownAlone =
      numberIn("OMPI_COMM_WORLD_SIZE") == 1 || numberIn("SLURM_STEP_NUM_TASKS") == 1;
  if (!sign && std::getenv(pmixVariable) && !knownAlone)
    sign = pmixVariable;
  if (!sign)
    return std::make_unique<LoneJob>();
  // Each process would believe itself alone, and compute a wrong answer.
  throw std::runtime_error(std::string("this program was started by another launcher (") + sign +
                           " is set), and " + obstacle +
                           "; start it with hpcm-run, or with PMIx: srun --mpi=pmix, or Open "
                           "MPI's mpirun");
}

} // namespace

std::unique_ptr<Job> joinJob() {
  if (!std::getenv(socketVariable))
    return joinForeignJob();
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
  flushEveryLine();
  return std::make_unique<LaunchedJob>(place, socket);
}

std::string hostName() {
  if (const char *given = std::getenv(hostVariable))
    return given;
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

} // namespace hpcm::bootstrap
