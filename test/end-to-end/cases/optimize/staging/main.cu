// Copies and messages in wrappers of other files, which also serve memory that the host reads.
// Some messages are short, or come from nobody: the device then gets what the buffer held before.
#include <cstdlib>
#include <vector>

#include "staging.h"

class Halo {
public:
  Halo() : in(CELLS, 7) { cudaMallocHost(&out, CELLS * sizeof(int)); }
  ~Halo() { cudaFreeHost(out); }

  void exchange(const int *cells, int *ghosts, int count) {
    to_host(out, cells, CELLS / 2); // expect: unstage
    to_host(out + CELLS / 2, cells + CELLS / 2, CELLS / 2);
    pass_up(out, count, in.data());
    to_device(ghosts, in.data(), CELLS); // expect: unstage
  }

private:
  int *out;
  std::vector<int> in;
};

// Each call has its buffer where the last one had, and must not see that one's message.
static void exchangeOnce(const int *cells, int *ghosts, int count) {
  int out[CELLS], in[CELLS] = {1, 2, 3};
  in[CELLS - 1] = count;
  to_host(out, cells, CELLS); // expect: unstage
  pass_up(out, count, in);
  to_device(ghosts, in, CELLS); // expect: unstage
}

int main(int argc, char **argv) {
  int rank, *cells, *ghosts;
  join(&argc, &argv, &rank);
  cudaMalloc(&cells, CELLS * sizeof(int));
  cudaMalloc(&ghosts, CELLS * sizeof(int));
  std::vector<int> seen(CELLS, rank);
  to_device(cells, seen.data(), CELLS); // forbid: unstage
  int *lower = (int *)calloc(2 * CELLS, sizeof(int)), *upper = (int *)calloc(2 * CELLS, sizeof(int));
  Halo halo;
  for (int step = 0; step < 44; step++) {
    const int count = step > 35 && step % 2 ? step : CELLS;
    halo.exchange(cells, ghosts, count);
    stir(cells, ghosts, step);
    exchangeOnce(cells, ghosts, count);
    stir(cells, ghosts, step);
    to_host(lower, cells, CELLS); // expect: unstage
    to_host(upper, ghosts, CELLS); // expect: unstage
    pass_down(lower, upper + CELLS); // expect: overlap
    pass_down(upper, lower + CELLS);
    to_device(ghosts, (step % 3 ? lower : upper) + CELLS, CELLS);
    stir(cells, ghosts, step);
    if (step % 11 == 10) {
      to_host(seen.data(), cells, CELLS); // forbid: unstage
      print_sum("cells", seen.data());
    }
  }
  free(lower);
  free(upper);
  leave();
}
