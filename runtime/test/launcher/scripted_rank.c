/* A program whose last rank does what its argument says, while the others wait for a message. */
#include <hpcm/mpi.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static const char *script;

static int is(const char *name) { return strcmp(script, name) == 0; }

static void act(void) {
  const struct rlimit no_core = {0, 0};
  int value = 0;
  if (is("crash") && setrlimit(RLIMIT_CORE, &no_core) == 0)
    raise(SIGSEGV);
  if (is("abort") || is("abort-256"))
    HPCM_Abort(HPCM_COMM_WORLD, is("abort") ? 7 : 256);
  if (is("no-finalize"))
    _Exit(0);
  if (is("early-exit"))
    exit(3);
  if (is("minus-one")) {
    HPCM_Status status;
    HPCM_Sendrecv(&value, 1, HPCM_INT, 0, 0, &value, 1, HPCM_INT, -1, 0, HPCM_COMM_SELF, &status);
    puts(status.HPCM_SOURCE == HPCM_PROC_NULL ? "from nobody" : "from somebody");
  }
  if (is("hang"))
    pause();
}

int main(int argc, char **argv) {
  int rank, size;
  const char *place = getenv("HPCM_RANK");
  script = argc > 1 ? argv[1] : "";
  /* Should the launcher fail its test, no rank is left for long. */
  alarm(60);
  if (is("no-init") && place && strcmp(place, "1") == 0)
    return 0;
  if (is("too-early"))
    HPCM_Barrier(HPCM_COMM_WORLD);
  HPCM_Init(&argc, &argv);
  HPCM_Comm_rank(HPCM_COMM_WORLD, &rank);
  HPCM_Comm_size(HPCM_COMM_WORLD, &size);
  if (is("hang"))
    printf("%ld\n", (long)getpid());
  if (rank == size - 1)
    act();
  HPCM_Barrier(HPCM_COMM_WORLD);
  HPCM_Finalize();
  if (is("late-failure") && rank == 1)
    return 5;
  if (is("late-failure"))
    usleep(300000);
  if (rank == 0)
    printf("%d finished\n", size);
  return 0;
}
