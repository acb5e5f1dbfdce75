/* Runs seeded programs whose calls alias each other at random: once with plain calls, and once with
 * deferred ones that each rank groups in its own way, or not at all. The bits must be the same.
 * Usage: random_windows [PROGRAMS [multiple]] */
#include "expect.h"

enum { callsInProgram = 24, longest = 9000, mostRanks = 8 };
enum Kind {
  sendrecv,
  sendThenRecv,
  column,
  requests,
  bcast,
  gather,
  scatter,
  allgather,
  alltoall,
  scan,
  exscan,
  reduce,
  allreduce,
  inHalves,
  kinds
};

/* Most calls land in the first few cells, and so clash. Of each call's two buffers, one lies in
 * `near` and one in `far`. */
static struct Memory {
  double near[2 * longest * mostRanks], far[2 * longest * mostRanks];
  struct Summary {
    int source, tag, count;
  } summaries[4];
} memory, expected;
static HPCM_Status statuses[4];
enum { shapes = 4 };
static HPCM_Datatype columns[shapes];

static unsigned draw(unsigned long long *state, unsigned bound) {
  *state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
  return (unsigned)(*state >> 33) % bound;
}

/* Each call in a frame of its own, with a wildcard, a short message and a reduction. */
static void wrapper(double *cell, int tag) {
  double sent[2], received[3], sum;
  HPCM_Status status;
  if (!HPCM_Finishing()) {
    double local = me / 3.0;
    sent[0] = sent[1] = me + tag;
    received[2] = -1;
    HPCM_Sendrecv_deferred(sent, 2, HPCM_DOUBLE, right, tag, received, 3, HPCM_DOUBLE, left,
                           HPCM_ANY_TAG, WORLD, &status);
    HPCM_Allreduce_deferred(tag % 2 ? &local : received, &sum, 1, HPCM_DOUBLE, HPCM_SUM, WORLD);
  }
  HPCM_KEEP(sent);
  HPCM_KEEP(received);
  HPCM_KEEP(sum);
  HPCM_KEEP(status);
  if (HPCM_Pause())
    return;
  *cell = sum + received[1] + 100 * received[2] + status.HPCM_TAG;
}

struct Call {
  enum Kind kind;
  double *from, *to;
  int count, root, tag, inPlace, isEdge;
  HPCM_Datatype type;
  HPCM_Op op;
  HPCM_Status *status;
};

static struct Call drawCall(unsigned long long *state, int tag) {
  static const int counts[] = {0, 1, 1, 1, 2, 3, 5, 40, 600, longest};
  static const enum Kind commonKinds[] = {allreduce, reduce, column};
  struct Call call;
  const int swaps = draw(state, 2) == 0;
  const unsigned kind = draw(state, kinds + 9), arithmetic = draw(state, 5);
  call.kind = kind < kinds ? (enum Kind)kind : commonKinds[kind % 3];
  call.from = (swaps ? memory.near : memory.far) + draw(state, 60);
  call.to = (swaps ? memory.far : memory.near) + draw(state, 60);
  call.count = counts[draw(state, 10)];
  call.root = (int)draw(state, ranks);
  call.tag = tag;
  call.inPlace = draw(state, 4) == 0;
  call.isEdge = draw(state, 3) == 0;
  /* The integer operations leave the doubles finite. */
  call.type = arithmetic < 3 ? HPCM_DOUBLE : arithmetic == 3 ? HPCM_LONG_LONG : HPCM_INT;
  call.op = arithmetic < 2 ? HPCM_SUM : arithmetic == 4 ? HPCM_BAND : HPCM_MIN;
  call.status = &statuses[draw(state, 3)];
  return call;
}

static void exchange(const struct Call *call) {
  const int to = call->isEdge && right == 0 ? HPCM_PROC_NULL : right;
  const int from = call->isEdge && me == 0 ? HPCM_PROC_NULL : left;
  if (call->kind == column) {
    const int sent = (call->tag + call->count) % shapes, received = (call->tag / 2 + me) % shapes;
    HPCM_Sendrecv_deferred(call->from, sent == 3 ? 12 : 1, columns[sent], to, call->tag, call->to,
                           received == 3 ? 12 : 1, columns[received], from, call->tag, WORLD,
                           call->status);
  } else if (call->kind == sendrecv || ranks == 1) {
    HPCM_Sendrecv_deferred(call->from, call->count, HPCM_DOUBLE, to, call->tag, call->to,
                           call->count + 1, HPCM_DOUBLE, from, HPCM_ANY_TAG, WORLD, call->status);
  } else {
    if (me == 0)
      HPCM_Send_deferred(call->from, call->count, HPCM_DOUBLE, to, call->tag, WORLD);
    HPCM_Recv_deferred(call->to, call->count, HPCM_DOUBLE, from, call->tag, WORLD, call->status);
    if (me != 0)
      HPCM_Send_deferred(call->to, call->count, HPCM_DOUBLE, to, call->tag, WORLD);
  }
}

/* A wait's buffers are not checked for clashes, so each has its own. */
static void exchangeByRequests(const struct Call *call) {
  double *own = memory.far + longest * mostRanks + 100 + 20 * call->tag;
  HPCM_Request pair[2];
  HPCM_Irecv(own, 10, HPCM_DOUBLE, left, call->tag, WORLD, &pair[0]);
  HPCM_Isend(own + 10, call->count % 11, HPCM_DOUBLE, right, call->tag, WORLD, &pair[1]);
  if (call->inPlace) {
    HPCM_Wait_deferred(&pair[0], call->status);
    HPCM_Waitall_deferred(2, pair, HPCM_STATUSES_IGNORE);
  } else {
    HPCM_Waitall_deferred(1, pair, call->status);
    HPCM_Wait_deferred(&pair[1], HPCM_STATUS_IGNORE);
  }
  EXPECT(pair[0] == HPCM_REQUEST_NULL && pair[1] == HPCM_REQUEST_NULL);
}

static void make(const struct Call *call) {
  const int count = call->count, root = call->root;
  const HPCM_Datatype type = call->type;
  void *to = call->to;
  const void *from = call->inPlace ? HPCM_IN_PLACE : call->from;
  const void *fromUnlessRoot = me == root ? from : call->from;
  switch (call->kind) {
  case requests:
    exchangeByRequests(call);
    break;
  case bcast:
    HPCM_Bcast_deferred(to, count, HPCM_DOUBLE, root, WORLD);
    break;
  case gather:
    HPCM_Gather_deferred(fromUnlessRoot, count, HPCM_DOUBLE, me == root ? to : NULL, count,
                         me == root ? HPCM_DOUBLE : HPCM_DATATYPE_NULL, root, WORLD);
    break;
  case scatter:
    HPCM_Scatter_deferred(call->from, count, HPCM_DOUBLE,
                          me == root && call->inPlace ? HPCM_IN_PLACE : to, count, HPCM_DOUBLE,
                          root, WORLD);
    break;
  case allgather:
    HPCM_Allgather_deferred(from, count, HPCM_DOUBLE, to, count, HPCM_DOUBLE, WORLD);
    break;
  case alltoall:
    HPCM_Alltoall_deferred(from, count, HPCM_DOUBLE, to, count, HPCM_DOUBLE, WORLD);
    break;
  case scan:
    HPCM_Scan_deferred(from, to, count, type, call->op, WORLD);
    break;
  case exscan:
    HPCM_Exscan_deferred(from, to, count, type, call->op, WORLD);
    break;
  case reduce:
    /* MPICH 4.0 crashes in place at any root but 0. */
    HPCM_Reduce_deferred(root == 0 ? fromUnlessRoot : call->from, to, count, type, call->op, root,
                         WORLD);
    break;
  case allreduce:
    HPCM_Allreduce_deferred(from, to, count, type, call->op, WORLD);
    break;
  default:
    exchange(call);
  }
}

static void reset(void) {
  for (size_t cell = 0; cell < sizeof memory.near / sizeof(double); ++cell) {
    memory.near[cell] = (double)(cell + me) / 7;
    memory.far[cell] = (double)cell / (me + 3);
  }
  for (int each = 0; each < 4; ++each)
    HPCM_Sendrecv(NULL, 0, HPCM_INT, me, 0, NULL, 0, HPCM_INT, me, 0, WORLD, &statuses[each]);
}

/* With `grouping` null, no call is deferred. */
static void run(unsigned long long seed, unsigned long long *grouping) {
  double *const results = memory.near + longest * mostRanks + 100;
  reset();
  for (int next = 0; next < callsInProgram;) {
    const int defers = grouping && draw(grouping, 5) != 0;
    int paused[callsInProgram], pausedCount = 0;
    if (defers)
      HPCM_Defer_begin();
    do {
      const struct Call call = drawCall(&seed, next);
      if (call.kind != inHalves)
        make(&call);
      else if (defers && HPCM_Overlapping())
        HPCM_START(wrapper(NULL, paused[pausedCount++] = next));
      else
        wrapper(results + next, next);
      if (defers && draw(grouping, 6) == 0) {
        HPCM_Defer_end();
        HPCM_Defer_begin();
      }
    } while (++next < callsInProgram && defers && draw(grouping, 8) != 0);
    if (defers)
      HPCM_Defer_end();
    HPCM_Complete();
    for (int each = 0; each < pausedCount; ++each)
      HPCM_FINISH(wrapper(results + paused[each], 0));
  }
  for (int each = 0; each < 4; ++each) {
    memory.summaries[each].source = statuses[each].HPCM_SOURCE;
    memory.summaries[each].tag = statuses[each].HPCM_TAG;
    HPCM_Get_count(&statuses[each], HPCM_BYTE, &memory.summaries[each].count);
  }
}

int main(int argc, char **argv) {
  const long programs = argc > 1 ? strtol(argv[1], NULL, 10) : 30;
  join(argc > 2 ? HPCM_THREAD_MULTIPLE : HPCM_THREAD_SINGLE);
  EXPECT(ranks <= mostRanks);
  HPCM_Type_vector(12, 1, 3, HPCM_DOUBLE, &columns[0]);
  HPCM_Type_vector(6, 2, 6, HPCM_DOUBLE, &columns[1]);
  HPCM_Type_vector(4, 3, 4, HPCM_DOUBLE, &columns[2]);
  HPCM_Type_create_resized(HPCM_DOUBLE, 0, 6 * sizeof(double), &columns[3]);
  for (int shape = 0; shape < shapes; ++shape)
    HPCM_Type_commit(&columns[shape]);
  for (long seed = 1; seed <= programs; ++seed) {
    unsigned long long grouping = 1000 * seed + (seed % 3 ? me : 0);
    run(seed, NULL);
    expected = memory;
    run(seed, seed % (ranks + 2) == me ? NULL : &grouping);
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the bits are the point. */
    if (memcmp(&memory, &expected, sizeof memory) != 0) {
      fprintf(stderr, "rank %d: program %ld gave another result\n", me, seed);
      HPCM_Abort(WORLD, 2);
    }
  }
  for (int shape = 0; shape < shapes; ++shape)
    HPCM_Type_free(&columns[shape]);
  return HPCM_Finalize();
}
