#include "model.h"

#include <cstdlib>

unsigned long Body::count = 0;

namespace {

std::vector<long> births;

struct Drifter : Body {
  explicit Drifter(unsigned long *shared) : shared(shared) {}
  unsigned long advance() override { return *shared += ++age; }
  unsigned long *shared;
  unsigned long age = 0;
};

// Its second base is not at its start.
struct Grower : Named, Body {
  unsigned long advance() override {
    name += "ring";
    rings.push_back(name.size());
    return rings.front() + rings.size();
  }
  std::vector<unsigned long> rings;
};

template <int kind>
long counter() {
  static long calls = kind;
  return ++calls;
}

} // namespace

std::unique_ptr<Body> makeBody(int step, unsigned long *shared) {
  births.push_back(step);
  if (step < 20)
    return std::make_unique<Drifter>(shared);
  return std::make_unique<Grower>();
}

// Their initializers first run within the loop, and must not run again.
unsigned long lateStatics(int step) {
  static const int luck = std::rand();
  static std::vector<int> memory(3, step);
  memory.push_back(memory[memory.size() / 2] + std::rand() % 100);
  return luck + memory.back() + births.size() + counter<1>() * counter<50>();
}
