/* The jobs of optimize_test.py. Usage: deferring_rank SCRIPT [multiple] */
#include "expect.h"

#include <dirent.h>
#include <fenv.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

enum { large = 1 << 18 };
static double source[large], target[large];

static int threadCount(void) {
  int count = 0;
  DIR *folder = opendir("/proc/self/task");
  while (readdir(folder))
    ++count;
  closedir(folder);
  return count;
}

/* Rank 0 makes no call until another, which makes plain ones, has got through all of them. */
static void progress(void) {
  double third = me ? 1e-30 : 1, sum = 0;
  char mark[64];
  int job = getpid();
  HPCM_Bcast(&job, 1, HPCM_INT, 0, WORLD);
  snprintf(mark, sizeof mark, "progress-%d", job);
  source[large - 1] = me + 1;
  for (int round = 0; round < 2; ++round) {
    /* The thread is older than the second of these modes. */
    fesetround(round ? FE_UPWARD : FE_TONEAREST);
    if (me == 0)
      HPCM_Defer_begin();
    else
      usleep(20000);
    HPCM_Sendrecv_deferred(source, large, HPCM_DOUBLE, right, 0, target, large, HPCM_DOUBLE, left,
                           0, WORLD, HPCM_STATUS_IGNORE);
    HPCM_Allreduce_deferred(&third, &sum, 1, HPCM_DOUBLE, HPCM_SUM, WORLD);
    if (me == 0) {
      HPCM_Defer_end();
      HPCM_Comm_rank(WORLD, &job);
      for (int tries = 0; unlink(mark) != 0; ++tries) {
        EXPECT(tries < 20000);
        usleep(1000);
      }
      HPCM_Complete();
    } else if (me == ranks / 2) {
      fclose(fopen(mark, "w"));
    }
    EXPECT(target[large - 1] == left + 1 && (sum > 1) == round);
    HPCM_Barrier(WORLD);
  }
}

static pthread_t mainThread;

static void addOnMainThread(void *in, void *inout, int *count, HPCM_Datatype *type) {
  EXPECT(pthread_equal(pthread_self(), mainThread));
  *(int *)inout += *(int *)in;
}

static void userFunction(void) {
  int one = 1, sum = 0;
  HPCM_Op op;
  HPCM_Request request;
  mainThread = pthread_self();
  HPCM_Op_create(addOnMainThread, 1, &op);
  usleep(me * 20000);
  HPCM_Iallreduce(&one, &sum, 1, HPCM_INT, op, WORLD, &request);
  HPCM_Defer_begin();
  HPCM_Wait_deferred(&request, HPCM_STATUS_IGNORE);
  HPCM_Defer_end();
  usleep(50000);
  HPCM_Complete();
  EXPECT(sum == ranks);
}

static void merge(void) {
  for (int round = 0; round < 100; ++round) {
    double value = 1, sum = 0;
    int most = me;
    char any = 1, all = 0;
    HPCM_Defer_begin();
    HPCM_Allreduce_deferred(&value, &sum, 1, HPCM_DOUBLE, HPCM_SUM, WORLD);
    HPCM_Allreduce_deferred(HPCM_IN_PLACE, &most, 1, HPCM_INT, HPCM_MAX, WORLD);
    HPCM_Allreduce_deferred(&any, &all, 1, HPCM_BYTE, HPCM_BAND, WORLD);
    HPCM_Defer_end();
    HPCM_Complete();
    EXPECT(sum == ranks && most == ranks - 1 && all == 1);
  }
}

/* Rank 1 sends only once rank 0 has come through all its calls, so none of them may wait. */
static void columns(void) {
  enum { side = 10 };
  double grid[side][side] = {{0}};
  HPCM_Datatype column;
  HPCM_Type_vector(side - 2, 1, side, HPCM_DOUBLE, &column);
  HPCM_Type_commit(&column);
  if (me == 0) {
    HPCM_Defer_begin();
    HPCM_Recv_deferred(&grid[1][0], 1, column, 1, 0, WORLD, HPCM_STATUS_IGNORE);
    HPCM_Recv_deferred(&grid[1][side - 1], 1, column, 1, 0, WORLD, HPCM_STATUS_IGNORE);
    HPCM_Send_deferred(&grid[2][1], side - 2, HPCM_DOUBLE, 1, 0, WORLD);
    HPCM_Defer_end();
    HPCM_Complete();
  } else {
    HPCM_Recv(target, side, HPCM_DOUBLE, 0, 0, WORLD, HPCM_STATUS_IGNORE);
    HPCM_Send(grid, 1, column, 0, 0, WORLD);
    HPCM_Send(grid, 1, column, 0, 0, WORLD);
  }
}

static void noThread(void) {
  const int before = threadCount();
  merge();
  HPCM_Defer_begin();
  HPCM_Sendrecv_deferred(source, large, HPCM_DOUBLE, right, 0, target, large, HPCM_DOUBLE, left, 0,
                         WORLD, HPCM_STATUS_IGNORE);
  HPCM_Defer_end();
  HPCM_Complete();
  EXPECT(threadCount() == before);
}

static long kibibytesUsed(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

static void flood(void) {
  const long before = kibibytesUsed();
  HPCM_Defer_begin();
  for (int each = 0; each < 500000; ++each)
    HPCM_Recv_deferred(NULL, 0, HPCM_INT, HPCM_PROC_NULL, 0, WORLD, HPCM_STATUS_IGNORE);
  for (int each = 0; each < 100; ++each)
    HPCM_Exscan_deferred(source, target, large, HPCM_DOUBLE, HPCM_SUM, HPCM_COMM_SELF);
  HPCM_Defer_end();
  HPCM_Complete();
  EXPECT(kibibytesUsed() - before < 128 << 10);
}

static void *exchangeOnOwnCommunicator(void *communicator) {
  const HPCM_Comm comm = *(HPCM_Comm *)communicator;
  int *data = calloc(2 * (size_t)large, sizeof *data);
  for (int round = 0; round < 20; ++round) {
    int sum = 0;
    data[0] = round + me;
    HPCM_Defer_begin();
    HPCM_Sendrecv_deferred(data, 30000, HPCM_INT, right, 0, data + large, 30000, HPCM_INT, left, 0,
                           comm, HPCM_STATUS_IGNORE);
    HPCM_Allreduce_deferred(&round, &sum, 1, HPCM_INT, HPCM_SUM, comm);
    HPCM_Defer_end();
    usleep(round % 3 * 200);
    HPCM_Complete();
    EXPECT(data[large] == round + left && sum == round * ranks);
  }
  free(data);
  return NULL;
}

static void threads(void) {
  HPCM_Comm comms[3];
  pthread_t workers[3];
  for (int each = 0; each < 3; ++each)
    HPCM_Comm_dup(WORLD, &comms[each]);
  for (int each = 0; each < 3; ++each)
    pthread_create(&workers[each], NULL, exchangeOnOwnCommunicator, &comms[each]);
  for (int each = 0; each < 3; ++each)
    pthread_join(workers[each], NULL);
}

static void deadlock(void) {
  HPCM_Defer_begin();
#line 1001
  if (me == 0)
    HPCM_Recv_deferred(target, large, HPCM_DOUBLE, 1, 7, WORLD, HPCM_STATUS_IGNORE);
  else
    HPCM_Allreduce_deferred(source, target, 1, HPCM_DOUBLE, HPCM_SUM, WORLD);
  HPCM_Defer_end();
  HPCM_Complete();
}

static void headToHead(void) {
  HPCM_Defer_begin();
#line 2001
  HPCM_Send_deferred(source, large, HPCM_DOUBLE, right, 0, WORLD);
  HPCM_Defer_end();
  HPCM_Complete();
  HPCM_Recv(target, large, HPCM_DOUBLE, left, 0, WORLD, HPCM_STATUS_IGNORE);
}

static void errors(void) {
  HPCM_Comm_set_errhandler(WORLD, HPCM_ERRORS_RETURN);
  HPCM_Defer_begin();
  EXPECT(HPCM_Send_deferred(source, 1, HPCM_DOUBLE, ranks, 0, WORLD) == HPCM_ERR_RANK);
  EXPECT(HPCM_Allreduce_deferred(source, target, 1, HPCM_DOUBLE, HPCM_BAND, WORLD) == HPCM_ERR_OP);
  EXPECT(HPCM_Bcast_deferred(source, -1, HPCM_DOUBLE, 0, WORLD) == HPCM_ERR_COUNT);
  EXPECT(HPCM_Wait_deferred(NULL, HPCM_STATUS_IGNORE) == HPCM_ERR_ARG);
#line 3001
  HPCM_Sendrecv_deferred(source, 2, HPCM_DOUBLE, me, 0, target, 1, HPCM_DOUBLE, me, 0, WORLD, NULL);
  HPCM_Defer_end();
  HPCM_Complete();
}

static void noPause(void) {
  HPCM_Defer_begin();
  (void)HPCM_START(getpid());
  HPCM_Defer_end();
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*run)(void);
  } scripts[] = {{"progress", progress},
                 {"user-function", userFunction},
                 {"merge", merge},
                 {"columns", columns},
                 {"no-thread", noThread},
                 {"flood", flood},
                 {"threads", threads},
                 {"deadlock", deadlock},
                 {"head-to-head", headToHead},
                 {"errors", errors},
                 {"no-pause", noPause}};
  join(argc > 2 ? HPCM_THREAD_MULTIPLE : HPCM_THREAD_FUNNELED);
  for (size_t each = 0; each < sizeof scripts / sizeof *scripts; ++each)
    if (strcmp(argv[1], scripts[each].name) == 0) {
      scripts[each].run();
      return HPCM_Finalize();
    }
  return 3;
}
