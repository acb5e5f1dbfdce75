/* Paces a test's loop, and asks for a preemption now and then if PREEMPT_EVERY says so. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static void pace(int step, int rank) {
  const char *every = getenv("PREEMPT_EVERY");
  if (!every)
    return;
  if (rank == 0 && step % atoi(every) == 2)
    kill(getppid(), SIGTERM);
  usleep(4000);
}
