// The section "memory": a round trip within one process, and seeded damage.
#include "checkpoint/format/encoding.h"
#include "checkpoint/heap.h"
#include "checkpoint/memory/section.h"

#include <gtest/gtest.h>

#include <array>
#include <random>

using namespace hpcm::checkpoint;
using namespace hpcm::checkpoint::memory;

namespace {

struct Link {
  Link *next;
  const char *name;
  long value;
};

constexpr std::array<const char *, 11> lines = {"plan 1 fingerprint 5",
                                                "type 0 record 24",
                                                "part 0 1 1 -",
                                                "part 8 1 2 -",
                                                "part 16 1 4 -",
                                                "type 1 pointer 8 0",
                                                "type 2 pointer 8 3",
                                                "type 3 number 1",
                                                "type 4 number 8",
                                                "root 0 0 - 'head'",
                                                nullptr};

class Memory : public testing::Test {
protected:
  void SetUp() override {
    for (long value = 1; value <= 3; ++value)
      head.next = new (heap::allocateForProgram(sizeof(Link), 0)) Link{head.next, "late", value};
    saveMemory(plan, baseline, roots, saved);
    head = {};
  }

  const Plan plan{lines.data()};
  Link head = {nullptr, "head", 7};
  std::vector<Root> roots = {
      {plan.variables.data(), reinterpret_cast<std::byte *>(&head), sizeof head}};
  const Baseline baseline{plan, roots};
  StringWriter saved;
};

} // namespace

TEST_F(Memory, ComesBackAtOtherAddresses) {
  StringReader section(saved.written);
  restoreMemory(baseline, section);
  std::string all;
  for (const Link *link = &head; link; link = link->next)
    all += link->name + std::to_string(link->value);
  EXPECT_EQ(all, "head7late3late2late1");
  EXPECT_EQ(section.left(), 0U);
}

TEST_F(Memory, DamageIsRefusedOrStaysWithinItsRegions) {
  std::mt19937 random(1); // NOLINT(*-random-generator-seed, cert-*)
  int refused = 0;
  for (int round = 0; round < 20000; ++round) {
    std::string damaged = saved.written;
    for (unsigned left = 1 + random() % 3; left > 0; --left) {
      const std::size_t at = random() % damaged.size();
      damaged.replace(at, random() % 3, 1 + random() % 2, static_cast<char>(random()));
    }
    try {
      StringReader section(damaged);
      restoreMemory(baseline, section);
    } catch (const Refusal &) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 10000);
}

TEST(Plan, OfAnotherVersionIsRefused) {
  constexpr std::array<const char *, 2> later = {"plan 2 fingerprint 0", nullptr};
  EXPECT_THROW(Plan{later.data()}, Refusal);
}
