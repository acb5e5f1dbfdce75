// Classes, containers and statics that change in a loop which a member function runs.
#include "../preempt.h"
#include "model.h"

#include <mpi.h>

#include <chrono>
#include <cstdio>

Model::Model(int rank, unsigned long &total) : rank(rank), total(total), engine(rank + 1) {
  rows.assign(4, std::vector<double>(20000, 1.5));
  queue.push_back(std::make_shared<Cell>());
  cursor = queue.begin();
  mix = [offset = std::vector<long>(5, rank + 3)](long value) { return value + offset[2]; };
}

void Model::change(int step) {
  const std::lock_guard<std::mutex> guard(lock);
  bodies.push_back(makeBody(step, &total));
  if (step % 3 == 0)
    bodies.erase(bodies.begin());
  for (const auto &body : bodies)
    total = total * 31 + body->advance();
  rows[engine() % 2][engine() % 20000] += normal(engine);
  rows[0].swap(rows[1]);
  flags.push_back(engine() % 2);
  Cell &cell = cells[std::string(1 + engine() % 30, 'c')];
  cell.history.push_back(step);
  cell.neighbour = &cells.begin()->second;
  words[engine() % 50] += "word";
  words.erase(engine() % 50);
  seen.insert(mix(engine() % 1000));
  queue.push_back(std::make_shared<Cell>(cell));
  oldest = *++cursor;
  if (step % 2)
    queue.pop_front();
  trail.push_front(std::to_string(engine()));
  window.emplace_back(step, 'w');
  if (step % 4 == 0)
    window.pop_front();
  phases[step % 3] += std::complex<double>(normal(engine), step);
  total += rule ? (this->*rule)(best.value_or(1)) + mood[1] + pool[1].label.size() : 0;
  rule = step % 2 ? &Model::twice : &Model::thrice;
  best = step;
  mood = step % 2 ? "odd" : "even";
  delete[] pool;
  pool = new Cell[2 + step % 3];
  pool[1].label.assign(step, 'p');
  text << std::hex << step << ' ';
  if (step == 5)
    log = std::make_unique<std::ofstream>("log." + std::to_string(rank));
  if (log)
    *log << step << ' ' << total << '\n';
  if (step > 3)
    total += lateStatics(step);
}

void Model::run(int steps) {
  const auto start = std::chrono::steady_clock::now();
  for (int step = 0; step < steps; ++step) {
    change(step);
    MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_UNSIGNED_LONG, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
      std::printf("step %d: %lu\n", step, total);
    pace(step, rank);
  }
  total += std::chrono::steady_clock::now() - start > std::chrono::hours(1);
}

unsigned long Model::digest() {
  std::ostringstream all;
  all.precision(17);
  for (const auto &row : rows)
    for (const double value : row)
      all << value;
  for (const bool flag : flags)
    all << flag;
  for (const auto &[key, cell] : cells)
    all << key << cell.history.back() << cell.neighbour->history.size();
  for (const auto &[key, word] : words)
    all << key << word;
  for (const long each : seen)
    all << each;
  for (const auto &cell : queue)
    all << cell->history.size() << cell.use_count();
  for (const std::string &each : trail)
    all << each;
  for (const std::string &each : window)
    all << each;
  all << oldest.expired() << phases[1] << text.str() << Body::made() << engine();
  return std::hash<std::string>()(all.str());
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  unsigned long total = 0;
  Model model(rank, total);
  // Its length, too, differs from run to run.
  std::vector<std::string> notes(1, std::string(std::random_device()() % 90, 'n'));
  model.run(60);
  total += notes[0].size() > 90;
  std::ofstream("digest." + std::to_string(rank)) << model.digest() << ' ' << total << '\n';
  return MPI_Finalize();
}
