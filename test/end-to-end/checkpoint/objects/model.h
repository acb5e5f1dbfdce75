#pragma once

#include <array>
#include <complex>
#include <deque>
#include <forward_list>
#include <fstream>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <set>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

struct Named {
  virtual ~Named() = default;
  std::string name;
};

class Body {
public:
  virtual ~Body() = default;
  virtual unsigned long advance() = 0;
  static unsigned long made() { return count; }

protected:
  Body() { ++count; }

private:
  static unsigned long count;
};

std::unique_ptr<Body> makeBody(int step, unsigned long *shared);
unsigned long lateStatics(int step);

struct Cell {
  std::string label;
  std::vector<int> history;
  Cell *neighbour = nullptr;
};

class Model {
public:
  Model(int rank, unsigned long &total);
  void run(int steps);
  unsigned long digest();

private:
  void change(int step);

  int rank;
  unsigned long &total;
  std::mt19937_64 engine;
  std::normal_distribution<double> normal;
  std::vector<std::unique_ptr<Body>> bodies;
  std::vector<std::vector<double>> rows;
  std::vector<bool> flags;
  std::map<std::string, Cell> cells;
  std::unordered_map<int, std::string> words;
  std::set<long> seen;
  std::list<std::shared_ptr<Cell>> queue;
  std::list<std::shared_ptr<Cell>>::iterator cursor;
  std::weak_ptr<Cell> oldest;
  std::forward_list<std::string> trail;
  std::deque<std::string> window;
  std::array<std::complex<double>, 3> phases = {};
  std::optional<long> best;
  std::function<long(long)> mix;
  long (Model::*rule)(long) = nullptr;
  const char *mood = "calm";
  Cell *pool = nullptr;
  std::mutex lock;
  std::ostringstream text;
  std::unique_ptr<std::ofstream> log;

  long twice(long value) { return 2 * value; }
  long thrice(long value) { return 3 * value; }
};
