#include "hpcm/Dataflow/Sum.h"

#include <gmock/gmock.h>
#include <numeric>
#include <random>

using namespace hpcm::dataflow;

namespace {

const Sum n = Sum::of(0), rows = Sum::of(1), i = Sum::of(2), j = Sum::of(3);

TEST(Sum, ProvesThatAStencilMissesTheGhostRows) {
  const Facts facts{{n - 1}, {{2, 2, rows - 1}, {3, 1, n - 2}}};
  EXPECT_TRUE(facts.prove((i - 1) * n + j - n));
  EXPECT_TRUE(facts.prove((rows + 1) * n - 1 - ((i + 1) * n + j)));
  EXPECT_FALSE(facts.prove((i - 2) * n + j - n));
}

TEST(Sum, ProvesNothingOfWhatOverflows) {
  const Sum huge = Sum(int64_t(1) << 40) * (int64_t(1) << 40);
  EXPECT_FALSE(huge.isValid());
  EXPECT_FALSE(Facts().prove(huge - huge));
}

TEST(Sum, WhatIsProvedHoldsAtEveryPoint) {
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  auto pick = [&](int lowest, int highest) {
    return std::uniform_int_distribution(lowest, highest)(random);
  };
  auto draw = [&](int unknowns) {
    Sum sum = pick(-3, 6);
    for (int term = pick(0, 3); term > 0; --term)
      sum = sum + Sum::of(pick(0, unknowns - 1)) *
                      (pick(0, 2) ? Sum(1) : Sum::of(pick(0, unknowns - 1))) * pick(-2, 2);
    return sum;
  };
  int proved = 0;
  for (int trial = 0; trial < 1500; ++trial) {
    const Facts facts{{draw(2), draw(3)}, {{2, draw(2), draw(2)}}};
    const Sum claim = draw(3);
    if (claim.constant() || !facts.prove(claim))
      continue;
    ++proved;
    for (int point = 0; point < 9 * 9 * 9; ++point) {
      const int values[] = {point % 9 - 4, point / 9 % 9 - 4, point / 81 - 4};
      auto at = [&](const Sum &sum) {
        int64_t total = 0;
        for (const auto &[product, coefficient] : sum.terms())
          total +=
              std::accumulate(product.begin(), product.end(), coefficient,
                              [&](int64_t value, Unknown each) { return value * values[each]; });
        return total;
      };
      const Range &range = facts.ranges.front();
      if (at(facts.sums[0]) >= 0 && at(facts.sums[1]) >= 0 && at(range.lowest) <= values[2] &&
          values[2] <= at(range.highest))
        ASSERT_GE(at(claim), 0) << "trial " << trial;
    }
  }
  EXPECT_GT(proved, 50);
}

} // namespace
