// A time-step loop with its checkpoint code written by hand. Usage: stepping_rank STEPS [TRAIT...]
//
// It writes its process id to rank-N.pid, and is slow while a file named "slow" exists. It does
// what a file named "fault" says, and its set-up depends on the variable SEED.
#include "checkpoint/progress.h"

#include <hpcm/mpi.h>

#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <fstream>
#include <iostream>
#include <vector>

namespace checkpoint = hpcm::checkpoint;

namespace {

std::vector<std::string> traits;
int rank = 0, ranks = 0;

bool has(const std::string &trait) { return std::ranges::count(traits, trait) != 0; }
bool exists(const char *path) { return access(path, F_OK) == 0; }

struct State final : checkpoint::Keeper {
  std::string_view name() const override { return "memory"; }
  void save(checkpoint::Writer &section) override {
    if (rank == ranks - 1 && exists("unsavable"))
      throw checkpoint::Refusal("'cursor' points nowhere");
    section.text(seed);
    section.number(step);
    section.number(value);
    section.bytes(field.data(), field.size() * sizeof field[0]);
  }
  void check(checkpoint::Reader &section) override {
    if (section.text() != seed)
      throw checkpoint::Refusal("'seed' differs");
  }
  void restore(checkpoint::Reader &section) override {
    section.text();
    step = section.number();
    value = section.number();
    section.bytes(field.data(), field.size() * sizeof field[0]);
  }

  std::string seed;
  std::uint64_t step = 0, value = 1;
  std::vector<std::uint64_t> field;
};

std::uint64_t readNumber() {
  std::uint64_t number = 0;
  if (rank == 0 && has("iostream")) {
    std::cin >> number;
  } else if (std::array<char, 32> line{}; rank == 0 && std::fgets(line.data(), 32, stdin)) {
    number = std::strtoull(line.data(), nullptr, 10);
  }
  return number;
}

void failIfTold() {
  std::string fault;
  if (rank != ranks - 1 || !(std::ifstream("fault") >> fault))
    return;
  std::printf("rank %d gives up\n", rank);
  if (fault == "abort")
    HPCM_Abort(HPCM_COMM_WORLD, 7);
  if (fault == "exit")
    std::exit(9);
  std::abort();
}

/// A message that is sent in some iterations is received in the next.
bool leavesMessage(std::uint64_t step) {
  return has("straddling") || (has("mostly-straddling") && step % 5 != 0);
}

void advance(State &state, std::uint64_t steps) {
  const int next = (rank + 1) % ranks, previous = (rank + ranks - 1) % ranks;
  std::uint64_t received = 0;
  if (state.step > 0 && leavesMessage(state.step - 1))
    HPCM_Recv(&received, 1, HPCM_UINT64_T, previous, 1, HPCM_COMM_WORLD, HPCM_STATUS_IGNORE);
  state.value += received + (has("reading") ? readNumber() : 0);
  HPCM_Sendrecv(&state.value, 1, HPCM_UINT64_T, next, 0, &received, 1, HPCM_UINT64_T, previous, 0,
                HPCM_COMM_WORLD, HPCM_STATUS_IGNORE);
  std::uint64_t &cell = state.field[state.step % state.field.size()];
  cell = state.value = state.value * 6364136223846793005 + received + cell + rank;
  if (state.step + 1 < steps && leavesMessage(state.step))
    HPCM_Send(&state.value, 1, HPCM_UINT64_T, next, 1, HPCM_COMM_WORLD);
}

/// Each line spans iterations, and ends in a "timing" whose length differs from run to run.
void print(const State &state) {
  if (state.step % 4 == 0)
    std::cout << "rank " << rank << " step " << state.step;
  else if (state.step % 4 == 3)
    std::cout << ' ' << state.value << " time " << std::string(1 + getpid() % 7, '1') << '\n';
  std::cout.flush();
}

void runLoop(State &state, std::uint64_t end, std::uint64_t steps) {
  const std::array<checkpoint::Keeper *, 1> keepers{&state};
  const bool isQuiet = has("quiet");
  HPCM_Request request = HPCM_REQUEST_NULL;
  if (has("pending"))
    HPCM_Irecv(nullptr, 0, HPCM_BYTE, rank, 2, HPCM_COMM_WORLD, &request);
  for (checkpoint::enterLoop(); state.step < end; ++state.step) {
    if (checkpoint::isDue())
      checkpoint::act(keepers);
    advance(state, steps);
    if (!isQuiet)
      print(state);
    if (isQuiet && state.step % 4096 != 0)
      continue;
    failIfTold();
    if (exists("slow"))
      usleep(5000);
  }
  checkpoint::leaveLoop();
  if (has("pending"))
    HPCM_Send(nullptr, 0, HPCM_BYTE, rank, 2, HPCM_COMM_WORLD);
  HPCM_Wait(&request, HPCM_STATUS_IGNORE);
}

} // namespace

int main(int argc, char **argv) {
  if (const char *fingerprint = std::getenv("FINGERPRINT"); !fingerprint || *fingerprint)
    checkpoint::announce(fingerprint ? fingerprint : "stepping");
  traits.assign(argv + 1, argv + argc);
  std::ios::sync_with_stdio(!has("iostream"));
  HPCM_Init(&argc, &argv);
  HPCM_Comm_rank(HPCM_COMM_WORLD, &rank);
  HPCM_Comm_size(HPCM_COMM_WORLD, &ranks);
  std::ofstream("rank-" + std::to_string(rank) + ".pid") << getpid() << '\n';
  std::cout << "rank " << rank << " sets up\n" << std::flush;
  failIfTold();
  while (exists("stay-in-set-up"))
    usleep(5000);

  State state;
  const char *seed = std::getenv("SEED");
  state.seed = (seed ? seed : "") + std::to_string(readNumber());
  state.value += std::hash<std::string>()(state.seed);
  state.field.resize(has("large") ? 1 << 19 : 100);
  const std::uint64_t steps = std::strtoull(argv[1], nullptr, 10);
  const std::uint64_t stepsOfAVisit = has("visits") ? 20 : steps;
  while (state.step < steps)
    runLoop(state, std::min(state.step + stepsOfAVisit, steps), steps);

  std::cout << "rank " << rank << " ends with " << state.value << '\n' << std::flush;
  while (exists("stay-after-loop"))
    usleep(5000);
  HPCM_Finalize();
}
