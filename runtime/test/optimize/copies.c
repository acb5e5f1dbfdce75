/* Unstaged messages and hoisted copies. It runs on either messaging back end, under any
 * HPCM_OPTIMIZE. With an argument, a short message comes after many that filled their buffer. */
#include "expect.h"

#include <hpcm/cuda.h>

/* Enough rounds for the runtime to stop keeping a host buffer current. */
enum { rounds = 40, cells = 9000 };
static const size_t bytes = cells * sizeof(int);

enum Way {
  together,
  byRequests,
  deferred,
  overlapping,
  withGaps,
  shortSometimes,
  fromNobody,
  ways
};
/* Two runs of each way, which never share their host buffers. */
static int outgoing[2][ways][cells], incoming[2][ways][cells], seen[2][3 * cells];
static int *field;
static HPCM_Datatype everyOther;

static hpcmError_t copy(int unstages, void *to, const void *from, enum hpcmMemcpyKind kind) {
  return unstages ? hpcmMemcpy_unstaged(to, from, bytes, kind) : hpcmMemcpy(to, from, bytes, kind);
}

static void exchange(int unstages, enum Way way, int *to, int count, int peers) {
  int *out = outgoing[unstages][way], *in = incoming[unstages][way];
  const int next = peers ? right : HPCM_PROC_NULL, previous = peers ? left : HPCM_PROC_NULL;
  HPCM_Request pair[2];
  EXPECT(copy(unstages, out, field, hpcmMemcpyDeviceToHost) == hpcmSuccess);
  void *source = unstages ? HPCM_UNSTAGED_SEND(out, field) : out;
  void *target = unstages ? HPCM_UNSTAGED_RECV(in, to) : in;
  if (way == byRequests) {
    HPCM_Irecv(target, cells, HPCM_INT, previous, 0, WORLD, &pair[0]);
    HPCM_Isend(source, count, HPCM_INT, next, 0, WORLD, &pair[1]);
    HPCM_Waitall(2, pair, HPCM_STATUSES_IGNORE);
  } else if (way == withGaps) {
    HPCM_Sendrecv(source, cells / 2, HPCM_INT, next, 0, target, 1, everyOther, previous, 0, WORLD,
                  HPCM_STATUS_IGNORE);
  } else {
    if (way == deferred)
      HPCM_Defer_begin();
    HPCM_Sendrecv_deferred(source, count, HPCM_INT, next, 0, target, cells, HPCM_INT, previous, 0,
                           WORLD, HPCM_STATUS_IGNORE);
    if (way == deferred)
      HPCM_Defer_end();
    HPCM_Complete();
  }
  EXPECT(copy(unstages, to, in, hpcmMemcpyHostToDevice) == hpcmSuccess);
}

static void step(int unstages, enum Way way, int round) {
  static int ramp[3 * cells];
  for (int cell = 0; cell < 3 * cells; ++cell)
    ramp[cell] = cell + round;
  hpcmMemcpy(field, ramp, 3 * bytes, hpcmMemcpyHostToDevice);
  /* In strict mode, this runs only if something waits for it. */
  hpcmMemsetAsync(field + 7, me + round, bytes / 2, 0);
  exchange(unstages, way, field + (way == overlapping ? 5 : cells),
           way == shortSometimes && round % 3 == 2 ? round : cells, 1);
  /* A rank at an edge passes on what its last message left in the buffer. */
  if (way == fromNobody)
    exchange(unstages, way, field + 2 * cells, cells, 0);
  hpcmMemcpy(seen[unstages], field, 3 * bytes, hpcmMemcpyDeviceToHost);
}

static int unstages(void) {
#ifdef HPCM_COMM_MPI
  return 0;
#else
  return HPCM_Optimizing();
#endif
}

static void unstaging(void) {
  for (int way = 0; way < ways; ++way)
    for (int round = 0; round < rounds; ++round) {
      step(0, (enum Way)way, round);
      step(1, (enum Way)way, round);
      EXPECT(memcmp(seen[0], seen[1], sizeof seen[0]) == 0);
    }
  EXPECT((memcmp(outgoing[0][together], outgoing[1][together], bytes) != 0) == unstages());
  EXPECT((memcmp(incoming[0][together], incoming[1][together], bytes) != 0) == unstages());
}

/* Returns whether the copy was made, which the compiler would not let a program see. */
static int uploads(int *to, int isAsync) {
  static int value;
  int found = 0;
  ++value;
  if (isAsync)
    EXPECT(hpcmMemcpyAsync_hoisted(to, &value, sizeof value, hpcmMemcpyHostToDevice, 0) ==
           hpcmSuccess);
  else
    EXPECT(hpcmMemcpy_hoisted(to, &value, sizeof value, hpcmMemcpyHostToDevice) == hpcmSuccess);
  hpcmMemcpy(&found, to, sizeof found, hpcmMemcpyDeviceToHost);
  return found == value;
}

static void hoisting(void) {
  const int repeats = !HPCM_Optimizing();
  int *pinned = NULL;
  EXPECT(uploads(field, 0) && uploads(field, 0));
  HPCM_Hoist_begin();
  EXPECT(uploads(field, 0) && uploads(field, 1));
  EXPECT(uploads(field, 0) == repeats && uploads(field, 1) == repeats);
  HPCM_Hoist_begin();
  EXPECT(uploads(field, 0) && uploads(field, 0) == repeats);
  HPCM_Hoist_end();
  EXPECT(uploads(field, 0) == repeats);
  EXPECT(uploads(field + 1, 0) && uploads(field, 0) == repeats);

  hpcmMallocHost((void **)&pinned, sizeof *pinned);
  for (int round = 1; round < 4; ++round) {
    hpcmMemsetAsync(field, round, sizeof *field, 0);
    hpcmMemcpyAsync(pinned, field, sizeof *field, hpcmMemcpyDeviceToHost, 0);
    hpcmMemcpy_hoisted(field + 1, &me, sizeof me, hpcmMemcpyHostToDevice);
    EXPECT(*pinned == 0x01010101 * round);
    EXPECT(hpcmMemcpy_hoisted(NULL, &me, sizeof me, hpcmMemcpyHostToDevice) != hpcmSuccess);
  }
  HPCM_Hoist_end();
  EXPECT(uploads(field, 0));
  for (int round = 0; round < 2; ++round) {
    HPCM_HOIST_IN_BLOCK;
    EXPECT(uploads(field, 0) && uploads(field, 0) == repeats);
  }
  EXPECT(uploads(field, 0) && uploads(field, 0));
  hpcmFreeHost(pinned);
}

int main(int argc, char **argv) {
  join(HPCM_THREAD_SINGLE);
  hpcmMalloc((void **)&field, 3 * bytes);
  HPCM_Type_vector(cells / 2, 1, 2, HPCM_INT, &everyOther);
  HPCM_Type_commit(&everyOther);
  unstaging();
  for (int round = 0; argc > 1 && round < 2; ++round)
    exchange(1, together, field + cells, 1, 1);
  hoisting();
  HPCM_Type_free(&everyOther);
  hpcmFree(field);
  return HPCM_Finalize();
}
