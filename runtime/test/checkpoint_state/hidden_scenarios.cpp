#include "scenario.h"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cfenv>
#include <chrono>
#include <cstdlib>
#include <fstream>

namespace {

// NOLINTBEGIN(bugprone-random-generator-seed, misc-predictable-rand): each run must draw the same.
void library(Program &program) {
  std::srand(rank + 5);
  std::array<unsigned short, 7> congruence = {1, 2, 3, 0xe66d, 0xdee0, 0x7, 0x11};
  program.loop([&](int step) {
    if (step == 0) {
      lcong48(congruence.data());
      std::fesetround(FE_UPWARD);
      require(mkdir(own("inner").c_str(), 0777) == 0 && chdir(own("inner").c_str()) == 0);
    }
    std::ofstream("numbers", std::ios::app)
        << std::rand() << ' ' << random() << ' ' << lrand48() << ' ' << std::fegetround() << '\n';
  });
}
// NOLINTEND(bugprone-random-generator-seed, misc-predictable-rand)

void mix(void *in, void *inout, int *count, HPCM_Datatype *) {
  for (int index = 0; index < *count; ++index)
    static_cast<int *>(inout)[index] += 3 * static_cast<int *>(in)[index];
}

struct Handles {
  HPCM_Comm reversed = HPCM_COMM_NULL, ring = HPCM_COMM_NULL, across = HPCM_COMM_NULL;
  HPCM_Datatype type = HPCM_DATATYPE_NULL, copyOfInt = HPCM_DATATYPE_NULL;
  HPCM_Group group = HPCM_GROUP_NULL;
  HPCM_Op op = HPCM_OP_NULL;
  HPCM_Info info = HPCM_INFO_NULL;
  HPCM_Request dropped = HPCM_REQUEST_NULL;
};

void makeOnce(Handles &made) {
  const int periodic = 1;
  int ranks = 0;
  HPCM_Comm_size(HPCM_COMM_WORLD, &ranks);
  HPCM_Cart_create(HPCM_COMM_WORLD, 1, &ranks, &periodic, 0, &made.ring);
  HPCM_Intercomm_create(HPCM_COMM_SELF, 0, HPCM_COMM_WORLD, 1 - rank, 0, &made.across);
  HPCM_Op_create(mix, 0, &made.op);
  HPCM_Type_dup(HPCM_INT, &made.copyOfInt);
  HPCM_Info_create(&made.info);
  HPCM_Info_set(made.info, "key", "value");
  HPCM_Request_free(&made.dropped);
  HPCM_Comm_set_errhandler(HPCM_COMM_SELF, HPCM_ERRORS_RETURN);
}

void renew(Handles &made, int step) {
  const Handles old = made;
  HPCM_Comm_split(old.reversed, 0, step % 2 ? rank : -rank, &made.reversed);
  HPCM_Comm_set_name(made.reversed, ("of step " + std::to_string(step)).c_str());
  HPCM_Datatype pair = HPCM_DATATYPE_NULL;
  HPCM_Type_contiguous(2, HPCM_INT, &pair);
  HPCM_Type_vector(2, 1, 1 + step % 3, pair, &made.type);
  HPCM_Type_commit(&made.type);
  HPCM_Comm_group(made.reversed, &made.group);
  Handles freed = old;
  HPCM_Type_free(&pair);
  HPCM_Type_free(&freed.type);
  HPCM_Comm_free(&freed.reversed);
  HPCM_Group_free(&freed.group);
}

void handles(Program &program) {
  Handles made;
  int sent = 0, received = 0;
  std::array<HPCM_Request, 2> persistent = {};
  HPCM_Comm_dup(HPCM_COMM_WORLD, &made.reversed);
  HPCM_Comm_group(HPCM_COMM_WORLD, &made.group);
  HPCM_Type_contiguous(4, HPCM_INT, &made.type);
  HPCM_Send_init(&sent, 1, HPCM_INT, 1 - rank, 0, made.reversed, &made.dropped);
  HPCM_Send_init(&sent, 1, HPCM_INT, 1 - rank, 0, made.reversed, &persistent[0]);
  HPCM_Recv_init(&received, 1, HPCM_INT, 1 - rank, 0, made.reversed, &persistent[1]);
  program.keep(made);
  program.loop([&](int step) {
    if (step == 0)
      makeOnce(made);
    if (step % 7 == 0)
      renew(made, step);
    sent = step + rank;
    HPCM_Startall(2, persistent.data());
    HPCM_Waitall(2, persistent.data(), HPCM_STATUSES_IGNORE);
    std::array<int, 8> row = {step, rank, 2, 3, 4, 5, 6, 7};
    std::array<int, 4> packed = {};
    int left = 0, right = 0, mixed = 0, remote = 0, place = 0, length = 0, found = 0, sum = 0;
    char name[HPCM_MAX_OBJECT_NAME] = "", value[16] = "";
    HPCM_Cart_shift(made.ring, 0, 1, &left, &right);
    HPCM_Sendrecv(row.data(), 1, made.type, right, 0, packed.data(), 4, HPCM_INT, left, 0,
                  made.ring, HPCM_STATUS_IGNORE);
    HPCM_Allreduce(&sent, &mixed, 1, made.copyOfInt, made.op, made.reversed);
    HPCM_Allreduce(&sent, &remote, 1, HPCM_INT, HPCM_SUM, made.across);
    HPCM_Allreduce(&sent, &sum, 1, made.copyOfInt, HPCM_SUM, made.ring);
    HPCM_Group_rank(made.group, &place);
    HPCM_Comm_get_name(made.reversed, name, &length);
    HPCM_Info_get(made.info, "key", sizeof value - 1, value, &found);
    const int error = HPCM_Send(&sent, 1, HPCM_INT, 5, 0, HPCM_COMM_SELF);
    std::printf("rank %d: %d %d %d %d %d %d %d '%s' %s %d %x %x\n", rank, received, packed[0],
                packed[3], mixed, remote, sum, place, name, value, error, made.reversed, made.type);
  });
}

void resumedTime(Program &program) {
  double last = HPCM_Wtime();
  const pid_t thisRun = getpid();
  pid_t firstRun = thisRun;
  program.keep(last);
  program.keep(firstRun);
  program.loop([&](int) {
    require(HPCM_Wtime() >= last);
    last = HPCM_Wtime();
  });
  // The time from a checkpoint to its restart is missing from it.
  const std::chrono::duration<double> machine = std::chrono::steady_clock::now().time_since_epoch();
  require((machine.count() - HPCM_Wtime() > 0.001) == (firstRun != thisRun));
}

void atFirstStep(Program &program, const std::function<void()> &action) {
  program.loop([&](int step) {
    if (step == 0)
      action();
    usleep(1000);
  });
}

void lateRequest(Program &program) {
  int value = 0;
  HPCM_Request request = HPCM_REQUEST_NULL;
  atFirstStep(program,
              [&] { HPCM_Recv_init(&value, 1, HPCM_INT, 0, 0, HPCM_COMM_SELF, &request); });
}

void lateAddresses(Program &program) {
  int value = 0;
  atFirstStep(program, [&] {
    HPCM_Aint address = 0;
    HPCM_Datatype type = HPCM_DATATYPE_NULL;
    HPCM_Get_address(&value, &address);
    HPCM_Type_create_hindexed_block(1, 1, &address, HPCM_INT, &type);
  });
}

void lateState(Program &program) {
  static std::array<int, 16> state;
  atFirstStep(program, [] { initstate(1, reinterpret_cast<char *>(state.data()), sizeof state); });
}

} // namespace

Scenarios hiddenScenarios() {
  return {{"library", library},
          {"handles", handles},
          {"clock", resumedTime},
          {"late-request", lateRequest},
          {"late-addresses", lateAddresses},
          {"late-state", lateState}};
}
