/* Prints answers and timings from every rank, and writes a text file and a binary one. */
#define _POSIX_C_SOURCE 199309L
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const double conductivity = 0.1234567;
static const double stored = 2.5;
static const int status = 0;

static void save(double total) {
  FILE *text = fopen("total.txt", "w"), *binary = fopen("field.bin", "wb");
  fprintf(text, "total %.9f\n", total);
  fwrite(&stored, sizeof stored, 1, binary);
  fclose(text);
  fclose(binary);
}

static void report(int rank, const char *program) {
  double start = MPI_Wtime(), own = conductivity * (rank + 1), total = 0;
  MPI_Allreduce(&own, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  printf("rank %d holds %.7f after %.9f s\n", rank, own, MPI_Wtime() - start);
  if (rank == 0 && program) {
    printf("%s is done\n", program);
    save(total);
  }
}

/* Work whose time, in whole tenths of a second, is the same in most runs. */
static void napCoarsely(int naps) {
  const struct timespec nap = {0, 1000000};
  double start = MPI_Wtime();
  while (naps-- > 0)
    nanosleep(&nap, NULL);
  printf("answer 42 in %.1f s\n", MPI_Wtime() - start);
}

int main(int argc, char **argv) {
  int rank = 0, given = 0;
  const char *part = argc > 1 ? argv[1] : "all";
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (!strcmp(part, "all") || !strcmp(part, "print"))
    report(rank, strcmp(part, "all") ? NULL : argv[0]);
  if (!strcmp(part, "timing"))
    printf("took %.9f s\n", MPI_Wtime() + (double)clock() / CLOCKS_PER_SEC);
  if (!strcmp(part, "coarse"))
    napCoarsely(400);
  if (!strcmp(part, "stamped")) {
    char name[64];
    FILE *file = NULL;
    sprintf(name, "run-%ld.txt", (long)getpid());
    file = fopen(name, "w");
    fprintf(file, "%.7f\n", conductivity);
    fclose(file);
  }
  if (!strcmp(part, "hang"))
    napCoarsely(60000);
  if (!strcmp(part, "read") && scanf("%d", &given) == 1)
    printf("read %d\n", given);
  if (!strcmp(part, "fail") && rank == 0)
    puts("no input");
  fflush(stdout);
  MPI_Finalize();
  return strcmp(part, "fail") ? status : 3;
}
