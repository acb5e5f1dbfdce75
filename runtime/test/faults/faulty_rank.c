/* Programs that hang, nearly hang or flood. Usage: faulty_rank SCRIPT [BYTES [COUNT]] */
#include <hpcm/mpi.h>

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define WORLD HPCM_COMM_WORLD

static const char *script;
static int rank, size, left, right, bytes, count;
static unsigned char *out, *in;
static sem_t go;

static int is(const char *name) { return strcmp(script, name) == 0; }
static int has(const char *part) { return strstr(script, part) != NULL; }

static void require(int condition) {
  if (!condition)
    HPCM_Abort(WORLD, 9);
}

static void give(int to, int tag, int value) {
  memset(out, value, bytes);
  HPCM_Send(out, bytes, HPCM_BYTE, to, tag, WORLD);
  memset(out, ~value, bytes);
}

static void take(int from, int tag, int value) {
  HPCM_Recv(in, bytes, HPCM_BYTE, from, tag, WORLD, HPCM_STATUS_IGNORE);
  require(in[0] == (unsigned char)value && memcmp(in, in + 1, bytes - 1) == 0);
}

static void poll_for(int from, int tag) {
  for (int found = 0; !found; usleep(1000))
    HPCM_Iprobe(from, tag, WORLD, &found, HPCM_STATUS_IGNORE);
}

static void cycle(void) { take(left, 7, 0); }

static void window(void) {
  HPCM_Win unused;
  HPCM_Win_create(in, bytes, 1, HPCM_INFO_NULL, WORLD, &unused);
}

static void mixed(void) {
  HPCM_Request request;
  if (rank == 0) {
    HPCM_Irecv(in, bytes, HPCM_BYTE, HPCM_ANY_SOURCE, 5, WORLD, &request);
    HPCM_Waitall(1, &request, HPCM_STATUSES_IGNORE);
  }
  if (rank == 1)
    HPCM_Ssend(out, bytes, HPCM_BYTE, 0, 6, WORLD);
  if (rank == 2)
    HPCM_Barrier(WORLD);
}

/* Each rank in turn is the only one that is not waiting. */
static void slow(void) {
  for (int turn = 0; turn < size; ++turn) {
    if (rank == turn && has("polling")) {
      int found = 0;
      for (const double start = HPCM_Wtime(); HPCM_Wtime() < start + 0.6;)
        HPCM_Iprobe(left, 1, WORLD, &found, HPCM_STATUS_IGNORE);
    } else if (rank == turn) {
      for (const double start = HPCM_Wtime(); HPCM_Wtime() < start + 0.001 * count;)
        continue;
    }
    HPCM_Barrier(WORLD);
  }
}

static void exchange(void) {
  for (int step = 0; step < count; ++step) {
    HPCM_Request request;
    memset(out, step + rank, bytes);
    HPCM_Isend(out, bytes, HPCM_BYTE, right, 0, WORLD, &request);
    take(left, 0, step + left);
    HPCM_Wait(&request, HPCM_STATUS_IGNORE);
  }
}

static void on_alarm(int number) { sem_post(&go); }

static void *second_thread(void *unused) {
  struct timespec soon;
  clock_gettime(CLOCK_REALTIME, &soon);
  ++soon.tv_sec;
  if (has("sleeping"))
    usleep(800000);
  if (has("timed"))
    sem_timedwait(&go, &soon);
  if (has("parked") || has("signalled"))
    while (sem_wait(&go) != 0)
      continue;
  if (has("waiting"))
    HPCM_Probe(left, 8, WORLD, HPCM_STATUS_IGNORE);
  give(right, 7, 0);
  return NULL;
}

static void threads(void) {
  pthread_t thread;
  sem_init(&go, 0, 0);
  if (has("signalled")) {
    signal(SIGALRM, on_alarm);
    alarm(1);
  }
  pthread_create(&thread, NULL, second_thread, NULL);
  if (!has("joined"))
    cycle();
  pthread_join(thread, NULL);
}

static void *one_turn(void *unused) {
  usleep(rank == 0 ? 400000 : 0);
  HPCM_Barrier(WORLD);
  return NULL;
}

static void serialized(void) {
  for (int turn = 0; turn < 2; ++turn) {
    pthread_t thread;
    pthread_create(&thread, NULL, one_turn, NULL);
    pthread_join(thread, NULL);
  }
}

static void head_to_head(void) {
  for (int step = 0; step < count; ++step) {
    give(right, 0, step + rank);
    take(left, 0, step + left);
  }
}

/* Rank 2 keeps the job from ever being stuck. */
static void beside_poller(void) {
  if (rank == 2) {
    poll_for(0, 1);
    take(0, 1, 0);
    return;
  }
  left = right = 1 - rank;
  head_to_head();
  if (rank == 0)
    give(2, 1, 0);
}

static void late_receiver(void) {
  if (rank == 0)
    give(1, 0, 1);
  if (rank == 1) {
    take(2, 0, 2);
    take(0, 0, 1);
  }
  if (rank == 2) {
    usleep(300000);
    give(1, 0, 2);
  }
}

static long peak_kibibytes(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

/* Rank 0 takes messages in as fast as they come, but receives none until rank 2 has slept. */
static void flood(void) {
  const long before = peak_kibibytes();
  if (rank == 2) {
    usleep(700000);
    give(0, 0, 0);
  }
  if (rank == 0)
    take(2, 0, 0);
  for (int step = 0; step < count && rank < 2; ++step)
    (rank == 0 ? take : give)(1 - rank, 0, step);
  require(peak_kibibytes() - before < 64 * 1024);
}

/* The message that rank 0 wants first is the last to be sent. */
static void last_first(void) {
  if (rank == 0) {
    if (has("polling"))
      poll_for(1, 1);
    take(1, 1, 1);
    for (int step = 0; step < count; ++step)
      take(1, 0, has("requests") ? 0 : step);
    return;
  }
  HPCM_Request *requests = calloc(count, sizeof *requests);
  for (int step = 0; step < count; ++step) {
    if (has("requests"))
      HPCM_Isend(in, bytes, HPCM_BYTE, 0, 0, WORLD, &requests[step]);
    else
      give(0, 0, step);
  }
  give(0, 1, 1);
  HPCM_Waitall(count, requests, HPCM_STATUSES_IGNORE);
  free(requests);
}

static void steps(void) {
  for (int turn = 0; turn < size; ++turn) {
    if (rank == turn)
      printf("%ld\n", (long)getpid());
    usleep(50000);
    HPCM_Barrier(WORLD);
  }
  for (int step = 0; step < count; ++step) {
    if (has("freeze") && rank == 1)
      raise(SIGSTOP);
    usleep(10000);
    HPCM_Barrier(WORLD);
  }
}

/* As a container's default filter does. */
static void refuse_copies_between_processes(void) {
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 2, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_writev, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM)};
  const struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0)
    exit(77);
}

static int number(int argc, char **argv, int index, int usual) {
  return argc > index ? (int)strtol(argv[index], NULL, 10) : usual;
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*run)(void);
  } scripts[] = {{"cycle", cycle},
                 {"window", window},
                 {"slow", slow},
                 {"exchange", exchange},
                 {"mixed", mixed},
                 {"threads", threads},
                 {"serialized", serialized},
                 {"head-to-head", head_to_head},
                 {"beside-poller", beside_poller},
                 {"late-receiver", late_receiver},
                 {"flood", flood},
                 {"last-first", last_first},
                 {"steps", steps}};
  const char *place = getenv("HPCM_RANK");
  int level = HPCM_THREAD_SINGLE;
  script = argc > 1 ? argv[1] : "";
  bytes = number(argc, argv, 2, 4);
  count = number(argc, argv, 3, 1);
  out = calloc(bytes, 1);
  in = calloc(bytes, 1);
  /* Should the runtime fail its test, no rank is left for long. */
  alarm(60);
  if (has("all-denied") || (has("one-denied") && place && strcmp(place, "1") == 0))
    refuse_copies_between_processes();
  if (has("undumpable"))
    prctl(PR_SET_DUMPABLE, 0);
  if (has("threads") || has("multiple"))
    level = HPCM_THREAD_MULTIPLE;
  HPCM_Init_thread(&argc, &argv, is("serialized") ? HPCM_THREAD_SERIALIZED : level, &level);
  HPCM_Comm_rank(WORLD, &rank);
  HPCM_Comm_size(WORLD, &size);
  left = (rank + size - 1) % size;
  right = (rank + 1) % size;
  for (size_t index = 0; index < sizeof scripts / sizeof *scripts; ++index)
    if (has(scripts[index].name))
      scripts[index].run();
  HPCM_Finalize();
  if (rank == 0)
    puts("done");
  return 0;
}
