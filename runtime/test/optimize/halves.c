/* Calls in two halves, and the rules of a window that random programs do not reach. It runs on
 * either messaging back end, under any HPCM_OPTIMIZE. */
#include "expect.h"

#include <unistd.h>

static int prologues;

static double total(double local) {
  double global;
  if (!HPCM_Finishing()) {
    ++prologues;
    HPCM_Allreduce_deferred(&local, &global, 1, HPCM_DOUBLE, HPCM_SUM, WORLD);
    local = -1;
  }
  HPCM_KEEP(global);
  if (HPCM_Pause())
    return 0;
  return global;
}

static __attribute__((noinline)) int fromLeft(int value) {
  int received[200];
  HPCM_Status status;
  if (!HPCM_Finishing())
    HPCM_Sendrecv_deferred(&value, 1, HPCM_INT, right, 1, &received[150], 1, HPCM_INT, left, 1,
                           WORLD, HPCM_UNREAD(&status));
  HPCM_KEEP(value);
  HPCM_KEEP(received);
  if (HPCM_Pause())
    return 0;
  return received[150];
}

static __attribute__((noinline)) void reuseDeadFrame(void) {
  volatile int junk[1000];
  for (int each = 0; each < 1000; ++each)
    junk[each] = -1;
  (void)junk;
}

/* Each level keeps a variable under the same key. */
static int scaled(int levels, int value) {
  int scale = 0;
  if (!HPCM_Finishing())
    scale = levels + 1;
  if (HPCM_Starting())
    (void)HPCM_START(levels ? scaled(levels - 1, value) : fromLeft(value));
  reuseDeadFrame();
  HPCM_KEEP(scale);
  if (HPCM_Pause_outer())
    return 0;
  return scale + 10 * (levels ? scaled(levels - 1, value) : fromLeft(value));
}

static void nestedHalves(void) {
  double first;
  prologues = 0;
  HPCM_Defer_begin();
  first = HPCM_START(total(1));
  if (HPCM_Overlapping())
    (void)HPCM_START(scaled(1, me));
  HPCM_Defer_end();
  HPCM_Complete();
  if (HPCM_Overlapping())
    first = HPCM_FINISH(total(1));
  EXPECT(first == ranks && prologues == 1);
  EXPECT(HPCM_FINISH(scaled(1, me)) == 12 + 100 * left);
  EXPECT(!HPCM_Starting() && !HPCM_Finishing() && total(2) == 2 * ranks);
}

static double totalInWindow(double local) {
  double sum;
  HPCM_Defer_begin();
  sum = HPCM_START(total(local));
  HPCM_Defer_end();
  HPCM_Complete();
  return HPCM_Overlapping() ? HPCM_FINISH(total(local)) : sum;
}

/* The callee's half is the newest, but finishes first. */
static void windowInsideWindow(void) {
  if (!HPCM_Overlapping())
    return;
  HPCM_Defer_begin();
  (void)HPCM_START(total(1));
  EXPECT(totalInWindow(5) == 5 * ranks);
  HPCM_Defer_end();
  EXPECT(totalInWindow(7) == 7 * ranks);
  HPCM_Defer_begin();
  (void)HPCM_START(total(2));
  HPCM_Defer_end();
  HPCM_Complete();
  EXPECT(HPCM_FINISH(total(1)) == ranks);
  EXPECT(totalInWindow(9) == 9 * ranks);
  EXPECT(HPCM_FINISH(total(2)) == 2 * ranks);
}

/* A datatype that spans two variables cannot move with either, and is freed at once. */
static int pairFromLeft(void) {
  int one = 0, other = 0;
  static int sent[2];
  if (!HPCM_Finishing()) {
    HPCM_Aint places[2];
    const int lengths[2] = {1, 1};
    HPCM_Datatype both;
    HPCM_Get_address(&one, &places[0]);
    HPCM_Get_address(&other, &places[1]);
    HPCM_Type_create_hindexed(2, lengths, places, HPCM_INT, &both);
    HPCM_Type_commit(&both);
    sent[0] = me;
    sent[1] = 100;
    HPCM_Sendrecv_deferred(sent, 2, HPCM_INT, right, 2, HPCM_BOTTOM, 1, both, left, 2, WORLD,
                           HPCM_STATUS_IGNORE);
    HPCM_Type_free(&both);
  }
  HPCM_KEEP(one);
  HPCM_KEEP(other);
  if (HPCM_Pause())
    return 0;
  return one + other;
}

static void typeAcrossVariables(void) {
  HPCM_Defer_begin();
  if (HPCM_Overlapping())
    (void)HPCM_START(pairFromLeft());
  HPCM_Defer_end();
  HPCM_Complete();
  EXPECT(HPCM_FINISH(pairFromLeft()) == left + 100);
}

static void statusAsBuffer(void) {
  HPCM_Status status;
  int sum = 0;
  status.HPCM_TAG = 0;
  HPCM_Defer_begin();
  HPCM_Sendrecv_deferred(NULL, 0, HPCM_INT, right, 3, NULL, 0, HPCM_INT, left, 3, WORLD, &status);
  HPCM_Allreduce_deferred(&status.HPCM_TAG, &sum, 1, HPCM_INT, HPCM_SUM, WORLD);
  HPCM_Defer_end();
  HPCM_Complete();
  EXPECT(sum == 3 * ranks);
}

/* The short message has come long before rank 1 asks for the long one. */
static void receiveIntoWhatIsBeingSent(void) {
  enum { count = 100000 };
  static int data[count];
  const int one = 1;
  if (me == 1)
    HPCM_Send(&one, 1, HPCM_INT, 0, 7, WORLD);
  HPCM_Barrier(WORLD);
  if (me == 0 && ranks > 1) {
    HPCM_Defer_begin();
    HPCM_Send_deferred(data, count, HPCM_INT, 1, 7, WORLD);
    HPCM_Recv_deferred(&data[count - 1], 1, HPCM_INT, 1, 7, WORLD, HPCM_STATUS_IGNORE);
    HPCM_Defer_end();
    HPCM_Complete();
  } else if (me == 1) {
    usleep(20000);
    HPCM_Recv(data, count, HPCM_INT, 0, 7, WORLD, HPCM_STATUS_IGNORE);
  }
  EXPECT(data[count - 1] == (me == 0 && ranks > 1));
}

static void longLoop(void) {
  enum { count = 1000 };
  static int sums[count], values[count];
  HPCM_Defer_begin();
  for (int each = 0; each < count; ++each) {
    HPCM_Allreduce_deferred(&each, &sums[each], 1, HPCM_INT, HPCM_SUM, WORLD);
    if (each % 300 == 299)
      HPCM_Sendrecv_deferred(&sums[each], 1, HPCM_INT, right, 4, &values[each], 1, HPCM_INT, left,
                             4, WORLD, HPCM_STATUS_IGNORE);
  }
  HPCM_Defer_end();
  HPCM_Complete();
  for (int each = 0; each < count; ++each)
    EXPECT(sums[each] == each * ranks && values[each] == (each % 300 == 299 ? sums[each] : 0));
}

static void add(void *in, void *inout, int *count, HPCM_Datatype *type) {
  *(int *)inout += *(int *)in;
}

static void oddities(void) {
  struct {
    double value;
    int rank;
  } best[2] = {{me, me}, {-me, me}};
  int one = 1, sum = 0, received = -1;
  HPCM_Op op;
  HPCM_Request persistent[2];
  HPCM_Op_create(add, 1, &op);
  HPCM_Recv_init(&received, 1, HPCM_INT, left, 5, WORLD, &persistent[0]);
  HPCM_Send_init(&me, 1, HPCM_INT, right, 5, WORLD, &persistent[1]);
  HPCM_Startall(2, persistent);
  HPCM_Defer_begin();
  HPCM_Allreduce_deferred(HPCM_IN_PLACE, best, 2, HPCM_DOUBLE_INT, HPCM_MAXLOC, WORLD);
  HPCM_Allreduce_deferred(&one, &sum, 1, HPCM_INT, op, WORLD);
  HPCM_Waitall_deferred(2, persistent, HPCM_STATUSES_IGNORE);
  HPCM_Defer_end();
  HPCM_Complete();
  EXPECT(best[0].rank == ranks - 1 && best[1].rank == 0 && sum == ranks && received == left);
  EXPECT(persistent[0] != HPCM_REQUEST_NULL);
  HPCM_Request_free(&persistent[0]);
  HPCM_Request_free(&persistent[1]);
  HPCM_Op_free(&op);
}

int main(void) {
  int last = -1;
  join(HPCM_THREAD_SINGLE);
  nestedHalves();
  windowInsideWindow();
  typeAcrossVariables();
  statusAsBuffer();
  receiveIntoWhatIsBeingSent();
  longLoop();
  oddities();

  HPCM_Defer_begin();
  HPCM_Sendrecv_deferred(&me, 1, HPCM_INT, right, 6, &last, 1, HPCM_INT, left, 6, WORLD,
                         HPCM_STATUS_IGNORE);
  HPCM_Defer_end();
  HPCM_Finalize();
  return last == left ? 0 : 2;
}
