/* The ways of old C, in a loop without braces that is two calls from main. */
#include "../preempt.h"

#include <hpcm/checkpoint.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>

typedef struct Link {
  struct Link *next;
  unsigned value : 20;
} Link;

typedef struct {
  unsigned (*apply)(void *self, unsigned value);
} Rule;
typedef struct {
  unsigned (*apply)(void *self, unsigned value);
  unsigned *table;
  int size;
} TableRule;

typedef struct {
  int *counts[2];
  char *name;
} Extra;

typedef struct {
  int rank, size;
  double *field, *old, *middle, *fromOne, **rows, *aligned[2];
  Link *list;
  Rule *rule;
  void *extra;
  uintptr_t hidden;
  union {
    long number;
    long *pointer;
  } either;
  double started;
  FILE *log;
} Run;

static unsigned long total;
static long target;
static long *const aimed = &target;
/* Only the hook saves it. */
#pragma hpcm checkpoint ignore(secret)
static long secret;

static int saveSecret(void *context) { return hpcm_checkpoint_write(context, sizeof secret); }
static int restoreSecret(void *context) { return hpcm_checkpoint_read(context, sizeof secret); }

static double now(void) {
  struct timeval time;
  gettimeofday(&time, NULL);
  return time.tv_sec + 1e-6 * time.tv_usec;
}

static double *allocateAligned(int count) {
  char *block = calloc(1, count * sizeof(double) + 128);
  void **start = (void **)(((uintptr_t)block + 128) & ~(uintptr_t)127);
  start[-1] = block;
  return (double *)start;
}

static unsigned byTable(void *self, unsigned value) {
  TableRule *rule = self;
  return rule->table[value % rule->size] += value;
}

static void replaceRule(Run *run, int step) {
  TableRule *rule = malloc(sizeof *rule);
  Extra *extra = malloc(sizeof *extra);
  rule->apply = byTable;
  rule->size = 3 + step;
  rule->table = calloc(rule->size, sizeof *rule->table);
  free(run->rule);
  run->rule = (Rule *)rule;
  extra->counts[0] = calloc(4, sizeof(int));
  extra->counts[1] = extra->counts[0] + 2;
  extra->name = strdup(step % 2 ? "odd" : "even");
  run->extra = extra;
  run->aligned[1] = allocateAligned(5);
  run->fromOne = (double *)calloc(4, sizeof(double)) - 1;
}

static int advance(Run *run, int step, unsigned long *onStack) {
  static unsigned calls = 7;
  double *swapped = run->old;
  Link *link = malloc(sizeof *link);
  Extra *extra;
  int i;
  run->field = realloc(run->field, (run->size + 3000) * sizeof(double));
  swapped = realloc(swapped, (run->size + 3000) * sizeof(double));
  for (i = 0; i < run->size + 3000; i++)
    swapped[i] = i < run->size ? run->field[i] * 0.5 + rand() % 7 : step;
  run->size += 3000;
  run->old = run->field;
  run->field = swapped;
  run->middle = swapped + run->size / 2;
  link->value = calls++;
  link->next = run->list;
  run->list = link;
  if (step % 11 == 0)
    replaceRule(run, step);
  extra = run->extra;
  extra->counts[1][1] += step;
  run->fromOne[1 + step % 4] += drand48();
  run->rows[step % 3][1] += step;
  *(long *)run->hidden += step;
  *run->either.pointer += 2 * step;
  for (i = 0; i < 2; i++)
    total += (long)(run->aligned[i][2] += step) + (uintptr_t)run->aligned[i] % 128;
  *aimed += step;
  secret = secret * 3 + step;
  *onStack += run->rule->apply(run->rule, step) + extra->counts[0][3] + extra->name[0];
  total = total * 33 + (unsigned long)(1000 * (run->middle[-1] + run->fromOne[1])) + *onStack;
  MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_UNSIGNED_LONG, MPI_SUM, MPI_COMM_WORLD);
  fprintf(run->log, "%d %lu\n", step, total);
  pace(step, run->rank);
  return step + 1;
}

static void iterate(Run *run, int steps, unsigned long *onStack) {
  register int step = 0;
  if (steps > 0)
    while (step < steps)
      step = advance(run, step, onStack);
  else
    puts("no steps");
}

static unsigned long simulate(Run *run) {
  unsigned long onStack[2] = {1, 2};
  iterate(run, 60, &onStack[1]);
  return onStack[0] + onStack[1];
}

int main(int argc, char **argv) {
  Run run;
  char name[32];
  unsigned long result;
  Link *link;
  int i;
  MPI_Init(&argc, &argv);
  memset(&run, 0, sizeof run);
  MPI_Comm_rank(MPI_COMM_WORLD, &run.rank);
  hpcm_checkpoint_hook("secret", saveSecret, restoreSecret, &secret);
  srand(run.rank);
  run.started = now();
  run.aligned[0] = allocateAligned(100);
  run.hidden = (uintptr_t)calloc(1, sizeof(long));
  run.either.pointer = calloc(1, sizeof(long));
  run.rows = calloc(1, 3 * sizeof(double *) + 6 * sizeof(double));
  for (i = 0; i < 3; i++)
    run.rows[i] = (double *)(run.rows + 3) + 2 * i;
  sprintf(name, "log.%d", run.rank);
  run.log = fopen(name, "w");
  fputs("begin\n", run.log);
  result = simulate(&run);
  for (link = run.list; link; link = link->next)
    result = result * 3 + link->value;
  fprintf(run.log, "%lu %ld %ld %ld %ld %g %d\n", result, *(long *)run.hidden, *run.either.pointer,
          *aimed, secret, run.rows[2][1], now() - run.started > 3600);
  fclose(run.log);
  for (i = 0; i < 2; i++)
    free(((void **)run.aligned[i])[-1]);
  if (run.rank == 0)
    printf("total %lu\n", total);
  return MPI_Finalize();
}
