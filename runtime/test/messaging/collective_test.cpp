#include "world.h"

#include <bit>
#include <cmath>
#include <complex>
#include <random>

namespace {

/// Small and large enough for each algorithm.
const Ints lengths{0, 1, 3, 300, 9001};

Ints roots() { return {0, ranks / 2, ranks - 1}; }

/// The parameter says whether to use the non-blocking call.
class Collective : public testing::TestWithParam<bool> {
protected:
  template <class Blocking, class Immediate, class... Arguments>
  static void either(Blocking blocking, Immediate immediate, Arguments... arguments) {
    if (GetParam()) {
      HPCM_Request request = ask(immediate, arguments..., world);
      HPCM_Wait(&request, HPCM_STATUS_IGNORE);
    } else {
      blocking(arguments..., world);
    }
  }
};

INSTANTIATE_TEST_SUITE_P(BothForms, Collective, testing::Bool());

/// Blocks of rank + 1 elements, laid out backwards with a gap after each.
struct Uneven {
  Uneven() : counts(sequence(ranks, 1)), starts(ranks) {
    for (int rank = ranks; rank-- > 0; total += counts[rank] + 1)
      starts[rank] = total;
    filled.assign(total, -1);
    for (int rank = 0; rank < ranks; ++rank)
      std::iota(&filled[starts[rank]], &filled[starts[rank] + counts[rank]], 100 * rank);
  }
  Ints counts, starts, filled;
  int total = 0;
};

TEST_P(Collective, BarrierWaitsForTheLastRank) {
  const double start = HPCM_Wtime();
  while (me == ranks - 1 && HPCM_Wtime() - start < 0.005)
    continue;
  double entered = HPCM_Wtime();
  either(HPCM_Barrier, HPCM_Ibarrier);
  const double passed = HPCM_Wtime();
  HPCM_Bcast(&entered, 1, HPCM_DOUBLE, ranks - 1, world);
  EXPECT_GE(passed, entered);
}

TEST_P(Collective, BroadcastsGathersAndScatters) {
  for (const int n : lengths) {
    for (const int root : roots()) {
      const Ints mine = sequence(n, me * n);
      Ints data = mine;
      either(HPCM_Bcast, HPCM_Ibcast, data.data(), n, HPCM_INT, root);
      ASSERT_EQ(data, sequence(n, root * n));

      Ints all(me == root ? n * ranks : 0);
      either(HPCM_Gather, HPCM_Igather, mine.data(), n, HPCM_INT, all.data(), n, HPCM_INT, root);
      ASSERT_EQ(all, sequence(me == root ? n * ranks : 0));
      either(HPCM_Scatter, HPCM_Iscatter, all.data(), n, HPCM_INT, data.data(), n, HPCM_INT, root);
      ASSERT_EQ(data, mine);

      void *own = me == root ? HPCM_IN_PLACE : data.data();
      data.assign(n, -1);
      either(HPCM_Scatter, HPCM_Iscatter, all.data(), n, HPCM_INT, own, n, HPCM_INT, root);
      all.assign(all.size(), -1);
      if (me == root)
        std::copy(mine.begin(), mine.end(), all.begin() + me * n);
      either(HPCM_Gather, HPCM_Igather, own, n, HPCM_INT, all.data(), n, HPCM_INT, root);
      ASSERT_EQ(all, sequence(me == root ? n * ranks : 0));
    }
  }
}

TEST_P(Collective, GathersToAllAndTransposes) {
  for (const int n : lengths) {
    const Ints mine = sequence(n, me * n);
    Ints all(n * ranks);
    either(HPCM_Allgather, HPCM_Iallgather, mine.data(), n, HPCM_INT, all.data(), n, HPCM_INT);
    ASSERT_EQ(all, sequence(n * ranks));
    all.assign(n * ranks, -1);
    std::copy(mine.begin(), mine.end(), all.begin() + me * n);
    either(HPCM_Allgather, HPCM_Iallgather, HPCM_IN_PLACE, 0, HPCM_DATATYPE_NULL, all.data(), n,
           HPCM_INT);
    ASSERT_EQ(all, sequence(n * ranks));

    const Ints row = sequence(n * ranks, me * n * ranks);
    either(HPCM_Alltoall, HPCM_Ialltoall, row.data(), n, HPCM_INT, all.data(), n, HPCM_INT);
    for (int i = 0; i < n * ranks; ++i)
      ASSERT_EQ(all[i], (i / n * ranks + me) * n + i % n);
    either(HPCM_Alltoall, HPCM_Ialltoall, HPCM_IN_PLACE, 0, HPCM_INT, all.data(), n, HPCM_INT);
    ASSERT_EQ(all, row);
  }
}

TEST_P(Collective, MovesUnevenBlocks) {
  const Uneven layout;
  const int *counts = layout.counts.data();
  const int *starts = layout.starts.data();
  const Ints mine = sequence(me + 1, 100 * me);
  const int root = ranks / 2;
  Ints all(layout.total, -1);
  either(HPCM_Gatherv, HPCM_Igatherv, mine.data(), me + 1, HPCM_INT, all.data(),
         me == root ? counts : nullptr, starts, HPCM_INT, root);
  EXPECT_EQ(all, me == root ? layout.filled : Ints(layout.total, -1));
  Ints part(me + 1);
  either(HPCM_Scatterv, HPCM_Iscatterv, all.data(), counts, starts, HPCM_INT, part.data(), me + 1,
         HPCM_INT, root);
  EXPECT_EQ(part, mine);
  either(HPCM_Allgatherv, HPCM_Iallgatherv, mine.data(), me + 1, HPCM_INT, all.data(), counts,
         starts, HPCM_INT);
  EXPECT_EQ(all, layout.filled);

  const Ints same(ranks, me + 1);
  const Ints zeros(ranks, 0);
  all.assign(layout.total, -1);
  either(HPCM_Alltoallv, HPCM_Ialltoallv, mine.data(), same.data(), zeros.data(), HPCM_INT,
         all.data(), counts, starts, HPCM_INT);
  EXPECT_EQ(all, layout.filled);
  Ints bytes = layout.starts;
  for (int &each : bytes)
    each *= sizeof(int);
  const std::vector<HPCM_Datatype> types(ranks, HPCM_INT);
  all.assign(layout.total, -1);
  either(HPCM_Alltoallw, HPCM_Ialltoallw, mine.data(), same.data(), zeros.data(), types.data(),
         all.data(), counts, bytes.data(), types.data());
  EXPECT_EQ(all, layout.filled);
}

/// Composes maps x -> ax + b, held as a * 2^15 + b modulo 2^15: associative, but not commutative.
int compose(int first, int second) {
  const int a = (first >> 15) * (second >> 15);
  const int b = (second >> 15) * (first & 0x7fff) + (second & 0x7fff);
  return (a & 0x7fff) << 15 | (b & 0x7fff);
}

/// The maps of ranks `from` to `to`, composed.
Ints composed(int from, int to, int length) {
  Ints result(length, 1 << 15);
  for (int rank = from; rank <= to; ++rank)
    for (int i = 0; i < length; ++i)
      result[i] = compose(result[i], (2 * rank + 3) << 15 | (rank * rank + i) % 1000);
  return result;
}

HPCM_Op composition() {
  HPCM_User_function *function = [](void *in, void *inout, int *count, HPCM_Datatype *) {
    for (int i = 0; i < *count; ++i)
      static_cast<int *>(inout)[i] =
          compose(static_cast<int *>(in)[i], static_cast<int *>(inout)[i]);
  };
  return ask(HPCM_Op_create, function, 0);
}

TEST_P(Collective, ReducesInRankOrder) {
  HPCM_Op op = composition();
  EXPECT_FALSE(ask(HPCM_Op_commutative, op));
  for (const int n : lengths) {
    for (const bool inPlace : {false, true}) {
      const Ints mine = composed(me, me, n);
      const void *input = inPlace ? HPCM_IN_PLACE : mine.data();
      Ints out;
      const auto fresh = [&] { return (out = inPlace ? mine : Ints(n)).data(); };
      either(HPCM_Allreduce, HPCM_Iallreduce, input, fresh(), n, HPCM_INT, op);
      ASSERT_EQ(out, composed(0, ranks - 1, n));
      for (const int root : roots()) {
        either(HPCM_Reduce, HPCM_Ireduce, me == root ? input : mine.data(),
               me == root ? fresh() : nullptr, n, HPCM_INT, op, root);
        ASSERT_EQ(out, composed(0, ranks - 1, n));
      }
      either(HPCM_Scan, HPCM_Iscan, input, fresh(), n, HPCM_INT, op);
      ASSERT_EQ(out, composed(0, me, n));
      either(HPCM_Exscan, HPCM_Iexscan, input, fresh(), n, HPCM_INT, op);
      ASSERT_TRUE(me == 0 || out == composed(0, me - 1, n));
      ASSERT_EQ(mine, composed(me, me, n));
    }
  }
  Ints second = composed(1, 1, 5);
  HPCM_Reduce_local(composed(0, 0, 5).data(), second.data(), 5, HPCM_INT, op);
  EXPECT_EQ(second, composed(0, 1, 5));
  HPCM_Op_free(&op);
}

TEST_P(Collective, ReducesAndScatters) {
  const Ints counts = sequence(ranks);
  Ints data(ranks * ranks * 2, 0);
  if (me == ranks / 2)
    data = sequence(ranks * ranks * 2);
  Ints part(me);
  either(HPCM_Reduce_scatter, HPCM_Ireduce_scatter, data.data(), part.data(), counts.data(),
         HPCM_INT, HPCM_SUM);
  EXPECT_EQ(part, sequence(me, me * (me - 1) / 2));
  either(HPCM_Reduce_scatter_block, HPCM_Ireduce_scatter_block, HPCM_IN_PLACE, data.data(), 2,
         HPCM_INT, HPCM_SUM);
  data.resize(2);
  EXPECT_EQ(data, sequence(2, 2 * me));
}

TEST_P(Collective, ReducesLongDataToEachRoot) {
  constexpr int n = 40'003;
  const Ints mine = sequence(n, me % 2 ? me : -me);
  for (int root = 0; root < ranks; ++root) {
    Ints out = root % 3 ? mine : Ints(n);
    either(HPCM_Reduce, HPCM_Ireduce, me == root && root % 3 ? HPCM_IN_PLACE : mine.data(),
           me == root ? out.data() : nullptr, n, HPCM_INT, HPCM_MAX, root);
    ASSERT_TRUE(me != root || out == sequence(n, std::max(0, ranks / 2 * 2 - 1))) << root;
  }
}

TEST_P(Collective, ReducesAndScattersLongPartsOfAnySize) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): all ranks must draw the same.
  std::minstd_rand random(ranks);
  HPCM_Op op = composition();
  for (int trial = 0; trial < 6; ++trial) {
    Ints counts(ranks);
    for (int &count : counts)
      count = random() % 3 ? static_cast<int>(random() % 5000) : 0;
    counts[random() % ranks] += 9001;
    const int total = std::reduce(counts.begin(), counts.end());
    const int first = std::reduce(counts.begin(), counts.begin() + me);
    const Ints mine = composed(me, me, total);
    const Ints all = composed(0, ranks - 1, total);
    Ints out = trial % 2 ? mine : Ints(counts[me]);
    either(HPCM_Reduce_scatter, HPCM_Ireduce_scatter, trial % 2 ? HPCM_IN_PLACE : mine.data(),
           out.data(), counts.data(), HPCM_INT, op);
    ASSERT_TRUE(std::equal(out.begin(), out.begin() + counts[me], all.begin() + first)) << trial;
  }
  HPCM_Op_free(&op);
}

TEST(Collectives, SeveralRunAtOnceAndEndInAnyOrder) {
  Ints sums(4, me);
  HPCM_Request requests[4];
  for (int i = 0; i < 4; ++i)
    HPCM_Iallreduce(HPCM_IN_PLACE, &(sums[i] += i), 1, HPCM_INT, HPCM_MAX, world, &requests[i]);
  HPCM_Barrier(world);
  for (int i = 0; i < 4; ++i)
    HPCM_Wait(&requests[(i + me) % 4], HPCM_STATUS_IGNORE);
  EXPECT_EQ(sums, sequence(4, ranks - 1));
}

TEST(Reductions, HaveTheSameBitsAtAnySizeAndRoot) {
  const auto term = [](int rank) { return std::sin(rank + 1.0) * std::pow(10.0, rank * 7 % 11); };
  // The documented order: the first ranks pair off, and a balanced tree joins the rest.
  std::vector<double> level;
  const int pairs = ranks - static_cast<int>(std::bit_floor(static_cast<unsigned>(ranks)));
  for (int rank = 0; rank < ranks; rank += rank < 2 * pairs ? 2 : 1)
    level.push_back(rank < 2 * pairs ? term(rank) + term(rank + 1) : term(rank));
  for (size_t width = 1; width < level.size(); width *= 2)
    for (size_t i = 0; i < level.size(); i += 2 * width)
      level[i] += level[i + width];

  for (const int n : {1, 20001}) {
    const std::vector<double> mine(n, term(me));
    std::vector<double> sum(n);
    HPCM_Allreduce(mine.data(), sum.data(), n, HPCM_DOUBLE, HPCM_SUM, world);
    ASSERT_EQ(sum, std::vector<double>(n, level[0]));
    for (int root = 0; root < ranks; root += n == 1 ? 1 : 5)
      HPCM_Reduce(mine.data(), sum.data(), n, HPCM_DOUBLE, HPCM_SUM, root, world);
    ASSERT_EQ(sum, std::vector<double>(n, level[0]));
    std::vector<double> part(n / ranks);
    HPCM_Reduce_scatter_block(mine.data(), part.data(), n / ranks, HPCM_DOUBLE, HPCM_SUM, world);
    ASSERT_EQ(part, std::vector<double>(n / ranks, level[0]));
  }
}

template <class T>
T local(T a, T b, HPCM_Datatype type, HPCM_Op op) {
  HPCM_Reduce_local(&a, &b, 1, type, op);
  return b;
}

TEST(Reductions, KnowEachTypeAndOperation) {
  Ints results;
  for (const HPCM_Op op : {HPCM_MAX, HPCM_MIN, HPCM_SUM, HPCM_PROD, HPCM_LAND, HPCM_LOR, HPCM_LXOR,
                           HPCM_BAND, HPCM_BOR, HPCM_BXOR})
    results.push_back(local<short>(-6, 3, HPCM_SHORT, op));
  EXPECT_EQ(results, (Ints{3, -6, -3, -18, 1, 1, 0, 2, -5, -7}));
  EXPECT_EQ(local(~0UL, 1UL, HPCM_UNSIGNED_LONG, HPCM_MAX), ~0UL);
  EXPECT_EQ(local(1LL << 40, 3LL, HPCM_LONG_LONG_INT, HPCM_PROD), 3LL << 40);
  EXPECT_EQ(local(1.5F, -2.0F, HPCM_FLOAT, HPCM_MIN), -2.0F);
  EXPECT_EQ(local(1.5L, 2.0L, HPCM_LONG_DOUBLE, HPCM_PROD), 3.0L);
  EXPECT_EQ(local(true, false, HPCM_CXX_BOOL, HPCM_LXOR), true);
  using Complex = std::complex<double>;
  EXPECT_EQ(local(Complex(1, 2), Complex(3, 4), HPCM_DOUBLE_COMPLEX, HPCM_PROD), Complex(-5, 10));

  struct {
    double value;
    int rank;
  } pairs[2] = {{me % 3 * 1.0, me}, {me % 3 * -1.0, me}};
  HPCM_Allreduce(HPCM_IN_PLACE, pairs, 2, HPCM_DOUBLE_INT, HPCM_MAXLOC, world);
  EXPECT_EQ((Ints{pairs[0].rank, pairs[1].rank}), (Ints{std::min(2, ranks - 1), 0}));
  Ints lowest{-(me % 2), me};
  HPCM_Allreduce(HPCM_IN_PLACE, lowest.data(), 1, HPCM_2INT, HPCM_MINLOC, world);
  EXPECT_EQ(lowest, ranks > 1 ? (Ints{-1, 1}) : (Ints{0, 0}));
}

} // namespace
