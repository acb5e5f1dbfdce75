// A program for ranks on several hosts. Usage: travelling_rank place|deadlock|chatter|loop [PATH]
//
// The loop reads its standard input and the file "input", and writes files. It is slow while the
// file that GATE names exists. Each rank appends to PATH, if it is given, and else to a file of its
// own.
#include "checkpoint/files.h"
#include "checkpoint/progress.h"

#include <hpcm/mpi.h>

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cinttypes>
#include <filesystem>
#include <fstream>
#include <vector>

namespace checkpoint = hpcm::checkpoint;

namespace {

constexpr std::uint64_t steps = 400;
int rank = 0, ranks = 0;

struct State final : checkpoint::Keeper {
  std::string_view name() const override { return "memory"; }
  void save(checkpoint::Writer &section) override {
    section.number(step);
    section.number(value);
  }
  void restore(checkpoint::Reader &section) override {
    step = section.number();
    value = section.number();
  }

  std::uint64_t step = 0, value = 1;
};

void tellPlace() {
  HPCM_Comm host = HPCM_COMM_NULL;
  HPCM_Comm_split_type(HPCM_COMM_WORLD, HPCM_COMM_TYPE_SHARED, 0, HPCM_INFO_NULL, &host);
  int localRank = 0, localSize = 0, length = 0;
  HPCM_Comm_rank(host, &localRank);
  HPCM_Comm_size(host, &localSize);
  std::array<char, HPCM_MAX_PROCESSOR_NAME> name{};
  HPCM_Get_processor_name(name.data(), &length);
  // Long enough for every protocol to take part.
  std::vector<int> sums(1 << 18, rank + 1);
  HPCM_Allreduce(HPCM_IN_PLACE, sums.data(), sums.size(), HPCM_INT, HPCM_SUM, HPCM_COMM_WORLD);
  std::printf("%d on %s: %d/%d %s/%s sum %d\n", rank, name.data(), localRank, localSize,
              std::getenv("OMPI_COMM_WORLD_LOCAL_RANK"), std::getenv("HPCM_LOCAL_SIZE"),
              std::ranges::min(sums));
}

std::uint64_t readNumber(std::FILE *file) {
  std::array<char, 512> line{};
  if (!file || !std::fgets(line.data(), line.size(), file))
    HPCM_Abort(HPCM_COMM_WORLD, 3);
  return std::strtoull(line.data(), nullptr, 10);
}

void writeSnapshot(const State &state) {
  const auto name = [](std::uint64_t step) {
    return "snapshots/" + std::to_string(rank) + "." + std::to_string(step);
  };
  std::filesystem::create_directory("snapshots");
  std::ofstream(name(state.step)) << state.value << '\n';
  if (state.step % 20 == 10)
    std::filesystem::remove(name(state.step - 10));
}

void loop(const std::string &path) {
  State state;
  std::FILE *input = std::fopen("input", "r"), *log = std::fopen(path.c_str(), "a");
  std::fputs("set up\n", log);
  const char *gate = std::getenv("GATE");
  const std::array<checkpoint::Keeper *, 2> keepers{&state, &checkpoint::fileKeeper()};
  for (checkpoint::enterLoop(); state.step < steps; ++state.step) {
    if (checkpoint::isDue())
      checkpoint::act(keepers);
    std::uint64_t sum = state.value + readNumber(input) + (rank == 0 ? readNumber(stdin) : 0);
    HPCM_Allreduce(HPCM_IN_PLACE, &sum, 1, HPCM_UINT64_T, HPCM_SUM, HPCM_COMM_WORLD);
    state.value = sum * 6364136223846793005 + rank;
    for (std::FILE *file : {stdout, log})
      std::fprintf(file, "rank %d step %03" PRIu64 ": %" PRIu64 "\n", rank, state.step,
                   state.value);
    if (state.step % 10 == 0)
      writeSnapshot(state);
    // Slower towards the end, which must not come while a test is busy.
    if (gate && access(gate, F_OK) == 0)
      usleep(state.step < steps / 2 ? 3000 : 100'000);
  }
  checkpoint::leaveLoop();
  std::fclose(log);
  std::fclose(input);
}

struct Ballast final : checkpoint::Keeper {
  std::string_view name() const override { return "ballast"; }
  void save(checkpoint::Writer &section) override {
    section.text(std::string(rank == 0 ? 4 << 20 : 0, 'b'));
  }
  void restore(checkpoint::Reader &) override {}
};

/// Rank 0 prints as fast as it can, until the file that GATE names is gone. All do nothing else.
void chatter() {
  constexpr std::uint64_t lines = 100;
  State state;
  const char *gate = std::getenv("GATE");
  Ballast ballast;
  const std::array<checkpoint::Keeper *, 2> keepers{&state, &ballast};
  int goesOn = 1;
  for (checkpoint::enterLoop(); goesOn; ++state.step) {
    if (checkpoint::isDue())
      checkpoint::act(keepers);
    for (std::uint64_t line = 0; rank == 0 && line < lines; ++line)
      std::printf("%-9999" PRIu64 "\n", state.step * lines + line);
    goesOn = gate && access(gate, F_OK) == 0;
    HPCM_Allreduce(HPCM_IN_PLACE, &goesOn, 1, HPCM_INT, HPCM_MIN, HPCM_COMM_WORLD);
  }
  checkpoint::leaveLoop();
}

} // namespace

int main(int argc, char **argv) {
  checkpoint::announce("travelling");
  HPCM_Init(&argc, &argv);
  HPCM_Comm_rank(HPCM_COMM_WORLD, &rank);
  HPCM_Comm_size(HPCM_COMM_WORLD, &ranks);
  const std::string task = argv[1];
  if (task == "place")
    tellPlace();
  else if (task == "deadlock")
    HPCM_Recv(nullptr, 0, HPCM_BYTE, (rank + 1) % ranks, 5, HPCM_COMM_WORLD, HPCM_STATUS_IGNORE);
  else if (task == "chatter")
    chatter();
  else
    loop(argc > 2 ? argv[2] : "log." + std::to_string(rank));
  HPCM_Finalize();
}
