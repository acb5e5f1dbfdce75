// A time-step loop with its checkpoint code written by hand. Usage: stepping_rank STEPS [TRAIT...]
//
// It writes its process id to rank-N.pid, and is slow while a file named "slow" exists. Other files
// and variables change what it does without changing its arguments.
#include "checkpoint/progress.h"

#include <hpcm/mpi.h>
#include <hpcm/optimize.h>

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

/// Collectives, a long message, a matching probe, and a communicator that lasts one iteration.
std::uint64_t varyTraffic(std::uint64_t value, int next) {
  HPCM_Comm comm = HPCM_COMM_NULL;
  HPCM_Comm_dup(HPCM_COMM_WORLD, &comm);
  std::vector<std::uint64_t> sent(20'000, value), received(sent.size());
  HPCM_Request request = HPCM_REQUEST_NULL;
  HPCM_Message message = HPCM_MESSAGE_NULL;
  HPCM_Isend(sent.data(), sent.size(), HPCM_UINT64_T, next, 3, comm, &request);
  HPCM_Mprobe(HPCM_ANY_SOURCE, HPCM_ANY_TAG, comm, &message, HPCM_STATUS_IGNORE);
  HPCM_Mrecv(received.data(), received.size(), HPCM_UINT64_T, &message, HPCM_STATUS_IGNORE);
  HPCM_Wait(&request, HPCM_STATUS_IGNORE);
  HPCM_Allreduce(&received.back(), &value, 1, HPCM_UINT64_T, HPCM_SUM, comm);
  HPCM_Comm_free(&comm);
  HPCM_Bcast(&value, 1, HPCM_UINT64_T, 0, HPCM_COMM_WORLD);
  return value;
}

void advance(State &state, std::uint64_t steps) {
  const int distance = has("alone") ? 0 : 1;
  const int next = (rank + distance) % ranks, previous = (rank + ranks - distance) % ranks;
  std::uint64_t received = 0;
  HPCM_Complete();
  if (state.step > 0 && leavesMessage(state.step - 1))
    HPCM_Recv(&received, 1, HPCM_UINT64_T, previous, 1, HPCM_COMM_WORLD, HPCM_STATUS_IGNORE);
  state.value += received + (has("reading") ? readNumber() : 0);
  if (has("varied"))
    state.value += varyTraffic(state.value, next);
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
  const bool isQuiet = has("quiet"), isDeferring = has("deferring");
  HPCM_Request request = HPCM_REQUEST_NULL;
  if (has("pending"))
    HPCM_Irecv(nullptr, 0, HPCM_BYTE, rank, 2, HPCM_COMM_WORLD, &request);
  for (checkpoint::enterLoop(); state.step < end; ++state.step) {
    if (checkpoint::isDue())
      checkpoint::act(keepers);
    advance(state, steps);
    if (!isQuiet)
      print(state);
    if (isDeferring) {
      HPCM_Defer_begin();
      HPCM_Allreduce_deferred(HPCM_IN_PLACE, &state.value, 1, HPCM_UINT64_T, HPCM_SUM,
                              HPCM_COMM_WORLD);
      HPCM_Defer_end();
    }
    if (isQuiet && state.step % 4096 != 0)
      continue;
    failIfTold();
    // Slower still towards the end, which must not come while a test is busy.
    const std::uint64_t slowness = std::min<std::uint64_t>(steps / (steps - state.step), 10);
    if (exists("slow"))
      usleep(3000 * slowness * slowness);
  }
  checkpoint::leaveLoop();
  HPCM_Complete();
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
  state.value += std::stoull(state.seed);
  state.field.resize(has("large") ? 1 << 19 : 100);
  const std::uint64_t steps = std::strtoull(argv[1], nullptr, 10);
  const std::uint64_t stepsOfAVisit = has("visits") ? 20 : steps;
  while (state.step < steps && !std::getenv("NO_LOOP"))
    runLoop(state, std::min(state.step + stepsOfAVisit, steps), steps);

  std::cout << "rank " << rank << " ends with " << state.value << '\n' << std::flush;
  while (exists("stay-after-loop"))
    usleep(5000);
  HPCM_Finalize();
}
