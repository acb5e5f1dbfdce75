// Migrated with plan version 1, and stored with a checkpoint of format 1. Neither may change.
#include <hpcm/checkpoint.h>
#include <hpcm/mpi.h>
#include <signal.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <sstream>
#include <vector>

struct Shape {
  virtual long sides() const { return 0; }
};
struct Square : Shape {
  long sides() const override { return 4; }
};

static long secret;
#pragma hpcm checkpoint ignore(secret)

int main(int argc, char **argv) {
  HPCM_Init(&argc, &argv);
  int rank;
  HPCM_Comm_rank(HPCM_COMM_WORLD, &rank);
  hpcm_checkpoint_hook(
      "secret", [](void *) { return hpcm_checkpoint_write(&secret, sizeof secret); },
      [](void *) { return hpcm_checkpoint_read(&secret, sizeof secret); }, nullptr);
  const std::vector<long> table(50000, rank + 2);
  std::map<int, Shape *> shapes;
  std::ostringstream text;
  const char *word = "first";
  long sum = 0;
  hpcm_checkpoint_enter();
  for (int step = 0; step < 20; ++step) {
    while (hpcm_checkpoint_next()) {
      HPCM_KEEP(0, step);
      HPCM_KEEP(1, sum);
      HPCM_KEEP_VALUE(2, word);
      HPCM_KEEP(3, text);
      HPCM_KEEP(4, shapes);
      HPCM_KEEP(5, table);
      HPCM_KEEP(6, rank);
      HPCM_KEEP(7, argv);
      HPCM_KEEP(8, argc);
    }
    shapes[step] = step % 2 ? new Square : new Shape;
    secret += table[step] + shapes[step / 2]->sides() + std::rand() % 10;
    HPCM_Allreduce(&secret, &sum, 1, HPCM_LONG, HPCM_SUM, HPCM_COMM_WORLD);
    text << word << sum;
    word = " then ";
    if (step == 6 && rank == 0 && std::getenv("PREEMPT"))
      kill(getppid(), SIGTERM);
    usleep(2000);
  }
  hpcm_checkpoint_leave();
  if (rank == 0)
    std::puts(text.str().c_str());
  return HPCM_Finalize();
}

/* For checkpoints. */
static const char *const hpcm_plan[] = {
  "plan 1 8ee51721556df442 32",
  "type 0 number 4",
  "type 1 number 8",
  "type 2 pointer 8 3",
  "type 3 number 1",
  "type 4 stream 376 NSt7__cxx1119basic_ostringstreamIcSt11char_traitsIcESaIcEEE",
  "type 5 record 48", "part 0 1 6 -",
  "type 6 record 48", "part 0 1 7 -", "part 8 1 8 -", "part 16 1 9 -", "part 24 1 9 -",
  "part 32 1 9 -", "part 40 1 16 -",
  "type 7 record 1",
  "type 8 number 4",
  "type 9 pointer 8 10",
  "type 10 node 48", "part 0 1 8 -", "part 8 1 9 -", "part 16 1 9 -", "part 24 1 9 -",
  "part 32 1 11 -",
  "type 11 record 16", "part 0 1 0 -", "part 8 1 12 -",
  "type 12 pointer 8 13",
  "type 13 record 8 5Shape", "part 0 1 14 -",
  "type 14 pointer 8 15",
  "type 15 unknown 0",
  "type 16 number 8",
  "type 17 vector 24 1",
  "type 18 pointer 8 19",
  "type 19 pointer 8 3",
  "type 20 record 8 6Square", "part 0 1 14 -", "cast 13",
  "type 21 ignored 288 Sd",
  "type 22 ignored 288 St14basic_iostreamIwSt11char_traitsIwEE",
  "type 23 ignored 280 Si",
  "type 24 ignored 280 St13basic_istreamIwSt11char_traitsIwEE",
  "type 25 stream 384 NSt7__cxx1119basic_istringstreamIcSt11char_traitsIcESaIcEEE",
  "type 26 ignored 384 NSt7__cxx1119basic_istringstreamIwSt11char_traitsIwESaIwEEE",
  "type 27 ignored 272 So",
  "type 28 ignored 272 St13basic_ostreamIwSt11char_traitsIwEE",
  "type 29 ignored 376 NSt7__cxx1119basic_ostringstreamIwSt11char_traitsIwESaIwEEE",
  "type 30 stream 392 NSt7__cxx1118basic_stringstreamIcSt11char_traitsIcESaIcEEE",
  "type 31 ignored 392 NSt7__cxx1118basic_stringstreamIwSt11char_traitsIwESaIwEEE",
  "root 0 0 - 'step' (main.cpp:35)",
  "root 1 1 - 'sum' (main.cpp:34)",
  "root 2 2 - 'word' (main.cpp:33)",
  "root 3 4 - 'text' (main.cpp:32)",
  "root 4 5 o 'shapes' (main.cpp:31)",
  "root 5 17 c 'table' (main.cpp:30)",
  "root 6 0 f 'rank' (main.cpp:25)",
  "root 7 18 w 'argv' (main.cpp:23)",
  "root 8 0 w 'argc' (main.cpp:23)",
  0};
HPCM_PLAN(hpcm_plan);
