// Runs the scenario that its argument names. While the folder "../deaths" holds a file, rank 0
// takes one away and dies: a few steps after a new checkpoint, or with "early" in its name, without
// one.
#include "checkpoint/heap.h"
#include "checkpoint/hidden.h"
#include "checkpoint/progress.h"
#include "scenario.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <fcntl.h>
#include <filesystem>

namespace {

namespace checkpoint = hpcm::checkpoint;
namespace fs = std::filesystem;

constexpr int steps = 60;

class Variables final : public checkpoint::Keeper {
public:
  explicit Variables(Program &program) : program(program) {}

  std::string_view name() const override { return "variables"; }
  void save(checkpoint::Writer &section) override {
    for (const auto &save : program.savers)
      save(section);
  }
  void restore(checkpoint::Reader &section) override {
    for (const auto &restore : program.restorers)
      restore(section);
  }

private:
  Program &program;
};

class Death {
public:
  Death() {
    if (rank == 0 && checkpoint::isEnabled() && !fs::is_empty(root / "deaths"))
      ticket = fs::directory_iterator(root / "deaths")->path();
  }

  /// Steps grow slower until a checkpoint has come, so that one does on any machine.
  void approach() {
    if (ticket.empty())
      return;
    const bool isEarly = ticket.filename().native().starts_with("early");
    if (!isEarly && (++waited < 8 || newestCheckpoint() <= before)) {
      usleep(500 << std::min(waited / 4, 10));
    } else if (++stepsAfter == 5) {
      // The journal must not bring it back.
      syscall(SYS_unlinkat, AT_FDCWD, ticket.c_str(), 0);
      raise(SIGKILL);
    }
  }

private:
  int newestCheckpoint() const {
    int newest = 0;
    std::error_code absent;
    for (const auto &entry : fs::directory_iterator(root / "saved", absent))
      if (const std::string name = entry.path().filename(); name.starts_with("hpcm-checkpoint-"))
        newest = std::max(newest, std::stoi(name.substr(name.rfind('-') + 1)));
    return newest;
  }

  const fs::path root = fs::current_path().parent_path();
  const int before = newestCheckpoint();
  fs::path ticket;
  int waited = 0, stepsAfter = 0;
};

} // namespace

void require(bool condition, int line) {
  if (!condition) {
    std::fprintf(stderr, "line %d of the scenario failed\n", line);
    HPCM_Abort(HPCM_COMM_WORLD, 3);
  }
}

void Program::loop(const std::function<void(int step)> &body) {
  Death death;
  int step = 0;
  keep(step);
  Variables variables(*this);
  const std::array<checkpoint::Keeper *, 4> keepers = {&variables, &checkpoint::libraryKeeper(),
                                                       &checkpoint::fileKeeper(),
                                                       &checkpoint::handleKeeper()};
  checkpoint::enterLoop();
  for (; step < steps; ++step) {
    if (checkpoint::isDue())
      checkpoint::act(keepers);
    // After it the ranks are in no order, so that they come to a checkpoint at different times.
    HPCM_Barrier(HPCM_COMM_WORLD);
    death.approach();
    body(step);
  }
  checkpoint::leaveLoop();
}

int main(int count, char **words) {
  checkpoint::announce("stateful_rank");
  HPCM_Init(&count, &words);
  HPCM_Comm_rank(HPCM_COMM_WORLD, &rank);
  Scenarios scenarios = fileScenarios();
  scenarios.merge(hiddenScenarios());
  Program program;
  scenarios.at(words[1])(program);
  HPCM_Finalize();
}
