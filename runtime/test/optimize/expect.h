/* For the programs here, which are C so that they also build quickly on the system's MPI. */
#ifndef HPCM_TEST_OPTIMIZE_EXPECT_H
#define HPCM_TEST_OPTIMIZE_EXPECT_H

#include <hpcm/mpi.h>
#include <hpcm/optimize.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD HPCM_COMM_WORLD
#define EXPECT(condition) expect(condition, #condition, HPCM_SITE)

/* `left` and `right` are the neighbours on a ring of all ranks. */
static int me, ranks, left, right;

static void expect(int holds, const char *condition, const char *site) {
  if (holds)
    return;
  fprintf(stderr, "%s: rank %d: expected %s\n", site, me, condition);
  HPCM_Abort(WORLD, 2);
}

static void join(int threadLevel) {
  int provided = 0;
  HPCM_Init_thread(NULL, NULL, threadLevel, &provided);
  HPCM_Comm_rank(WORLD, &me);
  HPCM_Comm_size(WORLD, &ranks);
  left = (me + ranks - 1) % ranks;
  right = (me + 1) % ranks;
}

#endif
