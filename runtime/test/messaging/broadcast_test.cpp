// Long broadcasts, which pass between hosts in segments.
#include "comm/collective/host_tree.h"
#include "world.h"

#include <random>
#include <set>

namespace {

using hpcm::comm::HostTree;

/// The ints in one segment.
constexpr int segment = 65'280 / sizeof(int);

TEST(HostTree, ReachesEachRankAndEntersEachHostOnce) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must repeat.
  std::mt19937 random(me);
  for (int trial = 0; trial < 50; ++trial) {
    Ints hostOf(1 + random() % 40);
    const unsigned hosts = 1 + random() % 30;
    for (int &host : hostOf)
      host = static_cast<int>(random() % hosts);
    const int root = static_cast<int>(random() % hostOf.size());
    const std::size_t segments = 1 + random() % 40;

    Ints reached{root};
    std::set<int> entered{hostOf[root]};
    for (std::size_t next = 0; next < reached.size() && next < hostOf.size(); ++next) {
      const int rank = reached[next];
      for (const int child : HostTree(hostOf, root, rank, segments).children) {
        EXPECT_EQ(HostTree(hostOf, root, child, segments).parent, rank);
        EXPECT_TRUE(hostOf[child] == hostOf[rank] || entered.insert(hostOf[child]).second);
        reached.push_back(child);
      }
    }
    std::ranges::sort(reached);
    EXPECT_EQ(reached, sequence(static_cast<int>(hostOf.size())));
  }
}

TEST(HostTree, IsAChainOnlyForDataThatFillsIt) {
  EXPECT_EQ(HostTree(sequence(32), 0, 0, 128).children, Ints{1});
  EXPECT_EQ(HostTree(sequence(32), 0, 0, 4).children, (Ints{1, 2}));
}

TEST(LongBroadcast, JoinsRanksThatUseDifferentLayouts) {
  int trial = 0;
  for (const int count : {3 * segment, 3 * segment + 3, 20 * segment - 3, 20 * segment + 3}) {
    const int root = ++trial % ranks;
    // Blocks of three ints, so that segments end within them.
    const int stride = (me + trial / 2) % 2 ? 3 : 4;
    const int blocks = count / 3;
    HPCM_Datatype type = ask(HPCM_Type_vector, blocks, 3, stride, HPCM_INT);
    HPCM_Type_commit(&type);
    Ints expected(blocks * stride, -1);
    for (int index = 0; index < 3 * blocks; ++index)
      expected[index / 3 * stride + index % 3] = index + trial;
    Ints data = me == root ? expected : Ints(expected.size(), -1);
    HPCM_Bcast(data.data(), 1, type, root, world);
    EXPECT_TRUE(data == expected) << count;
    HPCM_Type_free(&type);
  }
}

TEST(LongBroadcast, OverlapsThoseOfOtherRoots) {
  constexpr int count = 11 * segment + 1;
  std::vector<Ints> data;
  data.reserve(3);
  std::vector<HPCM_Request> requests;
  for (int call = 0; call < 3; ++call) {
    const int root = call % ranks;
    data.push_back(me == root ? sequence(count, call) : Ints(count));
    requests.push_back(ask(HPCM_Ibcast, data.back().data(), count, HPCM_INT, root, world));
  }
  HPCM_Waitall(3, requests.data(), HPCM_STATUSES_IGNORE);
  for (int call = 0; call < 3; ++call)
    EXPECT_TRUE(data[call] == sequence(count, call));
}

TEST(LongBroadcast, TellsARankThatExpectsMore) {
  const ReturnErrors returning;
  const bool expectsMore = me != 0 && me == ranks - 1;
  Ints data((expectsMore ? 15 : 12) * segment);
  EXPECT_EQ(HPCM_Bcast(data.data(), static_cast<int>(data.size()), HPCM_INT, 0, world),
            expectsMore ? HPCM_ERR_COUNT : HPCM_SUCCESS);
}

} // namespace
