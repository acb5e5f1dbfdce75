/* Unstaged messages and hoisted copies. It runs on either messaging back end, under any
 * HPCM_OPTIMIZE. With an argument, the runtime must keep long host buffers on the device. */
#include "expect.h"

#include <hpcm/cuda.h>

enum { cells = 20000, parts = 3 };
static const size_t bytes = cells * sizeof(int);

enum Spelling { original, standIn, earlierRelease, spellings };
enum Way { together, byRequests, deferred, ways };
static int staging[spellings][parts * cells], seen[spellings][parts * cells], ramp[parts * cells];
static int *field, *fields[spellings];
static HPCM_Datatype everyOther;

/* The same on all ranks. */
static int below(int limit) {
  static unsigned state = 1;
  state = state * 1103515245 + 12345;
  return (int)(state >> 8) % limit;
}

static void *spell(enum Spelling spelling, int offset) {
  int *host = staging[spelling] + offset;
  if (spelling == earlierRelease)
    return HPCM_UNSTAGED_RECV(host, fields[spelling] + offset);
  return spelling == standIn ? HPCM_UNSTAGED(host) : host;
}

static void copy(enum Spelling spelling, enum hpcmMemcpyKind kind, int offset, int count,
                 int isAsync) {
  void *host = spelling == earlierRelease ? staging[spelling] + offset : spell(spelling, offset);
  void *device = fields[spelling] + (parts * cells - offset - count);
  void *to = kind == hpcmMemcpyDeviceToHost ? host : device, *from = to == host ? device : host;
  EXPECT((isAsync ? hpcmMemcpyAsync_unstaged(to, from, count * sizeof(int), kind, 0)
                  : hpcmMemcpy_unstaged(to, from, count * sizeof(int), kind)) == hpcmSuccess);
}

struct Message {
  enum Way way;
  int from, into, count, hasPeers, hasGaps;
};

static void exchange(enum Spelling spelling, struct Message message) {
  const int next = message.hasPeers ? right : HPCM_PROC_NULL;
  const int previous = message.hasPeers ? left : HPCM_PROC_NULL;
  void *source = spell(spelling, message.from), *target = spell(spelling, message.into);
  const int count = message.hasGaps ? cells / 2 : message.count, room = message.hasGaps ? 1 : cells;
  const HPCM_Datatype type = message.hasGaps ? everyOther : HPCM_INT;
  HPCM_Request pair[2];
  if (message.way == byRequests) {
    HPCM_Irecv(target, room, type, previous, 0, WORLD, &pair[0]);
    HPCM_Isend(source, count, HPCM_INT, next, 0, WORLD, &pair[1]);
    HPCM_Waitall(2, pair, HPCM_STATUSES_IGNORE);
  } else if (message.way == together) {
    HPCM_Sendrecv(source, count, HPCM_INT, next, 0, target, room, type, previous, 0, WORLD,
                  HPCM_STATUS_IGNORE);
  } else {
    /* The second sends back what the first receives, and so must wait for it. */
    HPCM_Defer_begin();
    HPCM_Sendrecv_deferred(source, count, HPCM_INT, next, 0, target, room, type, previous, 0, WORLD,
                           HPCM_STATUS_IGNORE);
    HPCM_Sendrecv_deferred(target, cells, HPCM_INT, previous, 1, source, cells, HPCM_INT, next, 1,
                           WORLD, HPCM_STATUS_IGNORE);
    HPCM_Defer_end();
    HPCM_Complete();
  }
}

/* Whatever the lengths of the copies and the message, each spelling gives the original's bytes. */
static void step(int round, int isRegular, int hasGaps) {
  const int isOdd = !isRegular && below(2), gap = isOdd ? below(cells / 2) : 0;
  const int upper = cells + 2 * gap, isUp = isRegular || below(2), isAsync = below(2);
  const struct Message message = {
      (enum Way)below(ways), isUp ? gap : upper,
      isUp ? upper : gap,    isRegular || below(2) ? cells : below(cells),
      isRegular || below(6), hasGaps};
  const int out = isOdd ? below(2 * cells) : message.from, outCount = isOdd ? below(cells) : cells;
  const int in = isOdd ? below(cells) : message.into, inCount = isOdd ? below(2 * cells) : cells;
  const int isAnew = !isRegular && below(8) == 0;
  for (int cell = 0; cell < parts * cells; ++cell)
    ramp[cell] = cell + 7 * round + 1000 * me;
  for (int each = 0; each < spellings; ++each) {
    const enum Spelling spelling = (enum Spelling)each;
    if (isAnew) {
      memset(staging[each], round, sizeof staging[each]);
      HPCM_NEW_ARRAY(staging[each]);
    }
    hpcmMemcpy(fields[each], ramp, parts * bytes, hpcmMemcpyHostToDevice);
    /* In strict mode, this runs only if something waits for it. */
    hpcmMemsetAsync(fields[each] + 2 * cells + 7, me + round, bytes / 2, 0);
    copy(spelling, hpcmMemcpyDeviceToHost, out, outCount, isAsync);
    exchange(spelling, message);
    copy(spelling, hpcmMemcpyHostToDevice, in, inCount, isAsync);
    hpcmMemcpy(seen[each], fields[each], parts * bytes, hpcmMemcpyDeviceToHost);
    EXPECT(memcmp(seen[original], seen[each], sizeof seen[each]) == 0);
  }
}

static void standIns(int areExpected) {
  static const int untouched[parts * cells];
  int round = 0;
  for (int each = 0; each < spellings; ++each)
    hpcmMalloc((void **)&fields[each], parts * bytes);
  while (round < 36)
    step(round++, 1, 0);
  EXPECT((memcmp(staging[standIn], untouched, sizeof untouched) == 0) == areExpected);
  for (; round < 130; ++round)
    step(round, 0, round > 120 && round % 2);
  /* A host buffer keeps its bytes over a reset, also where they pass from one to another. */
  hpcmDeviceReset();
  hpcmMemcpy_unstaged(HPCM_UNSTAGED(ramp), HPCM_UNSTAGED(staging[standIn]), sizeof ramp,
                      hpcmMemcpyHostToHost);
  hpcmMemcpy_unstaged(seen[standIn], HPCM_UNSTAGED(ramp), sizeof ramp, hpcmMemcpyDefault);
  EXPECT(memcmp(seen[standIn], staging[original], sizeof ramp) == 0);
}

static void directSend(void) {
  int out[2] = {0, 0}, in[2];
#ifdef HPCM_COMM_MPI
  const int isDirect = 0;
#else
  const int isDirect = HPCM_Optimizing();
#endif
  hpcmMemsetAsync(field, me + 1, sizeof out, 0);
  EXPECT(hpcmMemcpy_unstaged(HPCM_UNSTAGED_SOURCE(out, field), field, sizeof out,
                             hpcmMemcpyDeviceToHost) == hpcmSuccess);
  HPCM_Sendrecv(HPCM_UNSTAGED_SOURCE(out, field), 2, HPCM_INT, right, 0, in, 2, HPCM_INT, left, 0,
                WORLD, HPCM_STATUS_IGNORE);
  EXPECT(in[1] == 0x01010101 * (left + 1) && (out[1] == 0) == isDirect);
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
  hpcmMalloc((void **)&field, bytes);
  HPCM_Type_vector(cells / 2, 1, 2, HPCM_INT, &everyOther);
  HPCM_Type_commit(&everyOther);
  directSend();
  hoisting();
  hpcmFree(field);
  standIns(argc > 1);
  HPCM_Type_free(&everyOther);
  return HPCM_Finalize();
}
