#include "world.h"

namespace {

/// The even ranks face the odd ones.
class Intercommunicators : public testing::Test {
protected:
  void SetUp() override {
    if (ranks < 2)
      GTEST_SKIP();
    HPCM_Comm half = ask(HPCM_Comm_split, world, side, 0);
    inter = ask(HPCM_Intercomm_create, half, 0, world, 1 - side, 7);
    HPCM_Comm_free(&half);
    for (int rank = 1 - side; rank < ranks; rank += 2)
      others.push_back(rank);
  }
  void TearDown() override {
    if (inter != HPCM_COMM_NULL)
      HPCM_Comm_free(&inter);
  }
  Ints remoteRanks(HPCM_Comm comm) const {
    Ints found(ask(HPCM_Comm_remote_size, comm));
    HPCM_Allgather(&me, 1, HPCM_INT, found.data(), 1, HPCM_INT, comm);
    return found;
  }

  const int side = me % 2;
  HPCM_Comm inter = HPCM_COMM_NULL;
  Ints others;
};

TEST_F(Intercommunicators, MessagesNameRemoteRanks) {
  EXPECT_TRUE(ask(HPCM_Comm_test_inter, inter));
  EXPECT_EQ(ask(HPCM_Comm_rank, inter), me / 2);
  EXPECT_EQ(ask(HPCM_Comm_size, inter) + std::ssize(others), ranks);
  if ((me ^ 1) < ranks) {
    int got = -1;
    HPCM_Status status;
    HPCM_Sendrecv(&me, 1, HPCM_INT, me / 2, 0, &got, 1, HPCM_INT, HPCM_ANY_SOURCE, 0, inter,
                  &status);
    EXPECT_EQ((Ints{got, status.HPCM_SOURCE}), (Ints{me ^ 1, me / 2}));
  }
  HPCM_Comm_set_errhandler(inter, HPCM_ERRORS_RETURN);
  int sum = 0;
  EXPECT_EQ(HPCM_Scan(&me, &sum, 1, HPCM_INT, HPCM_SUM, inter), HPCM_ERR_COMM);
}

TEST_F(Intercommunicators, CollectivesCrossBetweenTheGroups) {
  const int total = std::reduce(others.begin(), others.end());
  int value = 0;
  HPCM_Allreduce(&me, &value, 1, HPCM_INT, HPCM_SUM, inter);
  EXPECT_EQ(value, total);
  HPCM_Barrier(inter);
  for (const int holder : {0, ranks - 1}) {
    const int root = me == holder ? HPCM_ROOT : side == holder % 2 ? HPCM_PROC_NULL : holder / 2;
    value = me;
    HPCM_Bcast(&value, 1, HPCM_INT, root, inter);
    EXPECT_EQ(value, root >= 0 ? holder : me);
    value = -1;
    HPCM_Reduce(&me, &value, 1, HPCM_INT, HPCM_SUM, root, inter);
    EXPECT_EQ(value, me == holder ? total : -1);
    Ints all(others.size());
    HPCM_Gather(&me, 1, HPCM_INT, all.data(), 1, HPCM_INT, root, inter);
    value = -1;
    HPCM_Scatter(all.data(), 1, HPCM_INT, &value, 1, HPCM_INT, root, inter);
    EXPECT_EQ(value, root >= 0 ? me : -1);
  }
  Ints got(others.size());
  HPCM_Alltoall(others.data(), 1, HPCM_INT, got.data(), 1, HPCM_INT, inter);
  EXPECT_EQ(got, Ints(others.size(), me));
  const int count = static_cast<int>(others.size());
  HPCM_Reduce_scatter_block(sequence(count * (ranks - count)).data(), got.data(), count, HPCM_INT,
                            HPCM_MAX, inter);
  EXPECT_EQ(got, sequence(count, me / 2 * count));
}

TEST_F(Intercommunicators, DuplicateSplitAndMerge) {
  HPCM_Comm copy = HPCM_COMM_NULL;
  HPCM_Request request = ask(HPCM_Comm_idup, inter, &copy);
  HPCM_Comm reversed = ask(HPCM_Comm_split, inter, 0, -me);
  HPCM_Wait(&request, HPCM_STATUS_IGNORE);
  EXPECT_EQ(ask(HPCM_Comm_compare, inter, copy), HPCM_CONGRUENT);
  EXPECT_EQ(remoteRanks(copy), others);
  EXPECT_EQ(remoteRanks(reversed), Ints(others.rbegin(), others.rend()));
  EXPECT_EQ(ask(HPCM_Comm_split, inter, side, 0), HPCM_COMM_NULL);
  HPCM_Comm merged = ask(HPCM_Intercomm_merge, copy, side == 0);
  EXPECT_EQ(ask(HPCM_Comm_rank, merged), me / 2 + (side == 0 ? ranks / 2 : 0));
  for (HPCM_Comm *comm : {&copy, &reversed, &merged})
    HPCM_Comm_free(comm);
}

} // namespace
