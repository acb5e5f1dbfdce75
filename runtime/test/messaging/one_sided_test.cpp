#include "world.h"

#include <algorithm>

namespace {

/// A window of ints, which returns its errors.
struct Exposed {
  explicit Exposed(int count) : data(count) {
    HPCM_Win_create(data.data(), count * sizeof(int), sizeof(int), HPCM_INFO_NULL, world, &win);
    HPCM_Win_set_errhandler(win, HPCM_ERRORS_RETURN);
  }
  ~Exposed() { EXPECT_EQ(HPCM_Win_free(&win), HPCM_SUCCESS); }

  Ints data;
  HPCM_Win win = HPCM_WIN_NULL;
};

TEST(OneSided, PutsAndGetsBetweenFencesWithGapsAtBothEnds) {
  for (const int count : {3, 700, 70000}) {
    Exposed window(3 * count + 1);
    HPCM_Datatype second = ask(HPCM_Type_vector, count, 1, 2, HPCM_INT);
    // Indexed, so that the description itself is long.
    Ints places = sequence(count);
    for (int &place : places)
      place *= 3;
    HPCM_Datatype third = ask(HPCM_Type_create_indexed_block, count, 1, places.data(), HPCM_INT);
    HPCM_Type_commit(&second);
    HPCM_Type_commit(&third);
    const Ints mine = sequence(2 * count, me);
    Ints back(count);
    HPCM_Win_fence(HPCM_MODE_NOPRECEDE, window.win);
    HPCM_Put(mine.data(), 1, second, right, 1, 1, third, window.win);
    HPCM_Win_fence(0, window.win);
    HPCM_Get(back.data(), count, HPCM_INT, right, 1, 1, third, window.win);
    HPCM_Type_free(&second);
    HPCM_Type_free(&third);
    EXPECT_EQ(HPCM_Win_fence(HPCM_MODE_NOSUCCEED, window.win), HPCM_SUCCESS);
    Ints expected(3 * count + 1);
    for (int i = 0; i < count; ++i) {
      expected[3 * i + 1] = left + 2 * i;
      ASSERT_EQ(back[i], me + 2 * i);
    }
    EXPECT_EQ(window.data, expected);
  }
}

TEST(OneSided, AccumulationsAreAtomicAndOrdered) {
  constexpr int count = 2000;
  Exposed window(count + 2);
  const Ints ones(count, 1);
  Ints tickets(150);
  HPCM_Win_lock_all(0, window.win);
  HPCM_Accumulate(ones.data(), count, HPCM_INT, 0, 2, count, HPCM_INT, HPCM_SUM, window.win);
  for (int &ticket : tickets)
    HPCM_Fetch_and_op(ones.data(), &ticket, HPCM_INT, 0, 0, HPCM_SUM, window.win);
  const int zero = 0;
  const int claim = me + 1;
  int before = -1;
  HPCM_Compare_and_swap(&claim, &zero, &before, HPCM_INT, 0, 1, window.win);
  HPCM_Win_flush_all(window.win);
  EXPECT_EQ(std::ranges::adjacent_find(tickets, std::greater_equal()), tickets.end());
  int winners = before == 0;
  HPCM_Allreduce(HPCM_IN_PLACE, &winners, 1, HPCM_INT, HPCM_SUM, world);
  EXPECT_EQ(winners, 1);

  Ints seen(count + 2);
  HPCM_Request request =
      ask(HPCM_Rget_accumulate, nullptr, 0, HPCM_DATATYPE_NULL, seen.data(), count + 2, HPCM_INT, 0,
          0, count + 2, HPCM_INT, HPCM_NO_OP, window.win);
  HPCM_Wait(&request, HPCM_STATUS_IGNORE);
  HPCM_Win_unlock_all(window.win);
  Ints expected(count + 2, ranks);
  expected[0] = 150 * ranks;
  expected[1] = before == 0 ? claim : before;
  EXPECT_EQ(seen, expected);
}

TEST(OneSided, AccumulatesPairsWithPadding) {
  struct Pair {
    double value;
    int index;
  };
  Pair *best = nullptr;
  HPCM_Win win = ask(HPCM_Win_allocate, 2 * sizeof(Pair), 1, HPCM_INFO_NULL, world,
                     static_cast<void *>(&best));
  best[0] = best[1] = {-1e9, -1};
  const Pair mine[] = {{1.0 * me, me}, {-1.0 * me, me}};
  HPCM_Win_fence(0, win);
  HPCM_Accumulate(mine, 2, HPCM_DOUBLE_INT, 0, 0, 2, HPCM_DOUBLE_INT, HPCM_MAXLOC, win);
  HPCM_Win_fence(0, win);
  EXPECT_EQ((Ints{best[0].index, best[1].index}), (me == 0 ? Ints{ranks - 1, 0} : Ints{-1, -1}));
  HPCM_Win_free(&win);
}

TEST(OneSided, AnExclusiveLockExcludes) {
  Exposed window(1);
  for (int round = 0; round < 5; ++round) {
    int value = 0;
    HPCM_Win_lock(HPCM_LOCK_EXCLUSIVE, 0, 0, window.win);
    HPCM_Get(&value, 1, HPCM_INT, 0, 0, 1, HPCM_INT, window.win);
    HPCM_Win_flush_local(0, window.win);
    ++value;
    HPCM_Request request = ask(HPCM_Rput, &value, 1, HPCM_INT, 0, 0, 1, HPCM_INT, window.win);
    HPCM_Wait(&request, HPCM_STATUS_IGNORE);
    HPCM_Win_unlock(0, window.win);
  }
  HPCM_Barrier(world);
  EXPECT_EQ(window.data[0], me == 0 ? 5 * ranks : 0);
}

TEST(OneSided, PostStartCompleteWait) {
  Exposed window(1);
  HPCM_Group all = ask(HPCM_Win_get_group, window.win);
  HPCM_Group origin = ask(HPCM_Group_incl, all, 1, &left);
  HPCM_Group target = ask(HPCM_Group_incl, all, 1, &right);
  for (int round = 0; round < 4; ++round) {
    const int value = 10 * me + round;
    HPCM_Win_post(origin, 0, window.win);
    HPCM_Win_start(target, 0, window.win);
    HPCM_Put(&value, 1, HPCM_INT, right, 0, 1, HPCM_INT, window.win);
    HPCM_Win_complete(window.win);
    if (round % 2)
      HPCM_Win_wait(window.win);
    else
      while (!ask(HPCM_Win_test, window.win)) {
      }
    EXPECT_EQ(window.data[0], 10 * left + round);
  }
  for (HPCM_Group *group : {&all, &origin, &target})
    HPCM_Group_free(group);
}

TEST(OneSided, SharedWindowsAreContiguous) {
  if (std::ssize(ranksOfThisHost()) != ranks)
    GTEST_SKIP() << "the ranks are on several hosts";
  int *mine = nullptr;
  HPCM_Win win = ask(HPCM_Win_allocate_shared, 2 * sizeof(int), sizeof(int), HPCM_INFO_NULL, world,
                     static_cast<void *>(&mine));
  HPCM_Aint size = 0;
  int unit = 0;
  const int *all = ask<int *>(HPCM_Win_shared_query, win, HPCM_PROC_NULL, &size, &unit);
  EXPECT_EQ(all + 2 * me, mine);
  EXPECT_EQ(size, 2 * unit);
  const int odd = 2 * right + 1;
  HPCM_Win_fence(0, win);
  mine[0] = 2 * me;
  HPCM_Put(&odd, 1, HPCM_INT, right, 1, 1, HPCM_INT, win);
  HPCM_Win_fence(0, win);
  EXPECT_EQ(Ints(all, all + 2 * ranks), sequence(2 * ranks));
  HPCM_Win_free(&win);
}

TEST(OneSided, DynamicWindowsReachOnlyWhatIsAttached) {
  HPCM_Win win = ask(HPCM_Win_create_dynamic, HPCM_INFO_NULL, world);
  HPCM_Win_set_errhandler(win, HPCM_ERRORS_RETURN);
  Ints data{-1, -1};
  HPCM_Win_attach(win, data.data(), sizeof(int));
  EXPECT_EQ(HPCM_Win_attach(win, data.data(), 1), HPCM_ERR_RMA_ATTACH);
  auto address = ask<HPCM_Aint>(HPCM_Get_address, data.data());
  HPCM_Sendrecv_replace(&address, 1, HPCM_AINT, left, 0, right, 0, world, HPCM_STATUS_IGNORE);
  HPCM_Win_fence(0, win);
  HPCM_Put(&me, 1, HPCM_INT, right, address, 1, HPCM_INT, win);
  EXPECT_EQ(HPCM_Win_fence(0, win), HPCM_SUCCESS);
  HPCM_Put(&me, 1, HPCM_INT, right, address + 4, 1, HPCM_INT, win);
  EXPECT_EQ(HPCM_Win_fence(0, win), HPCM_ERR_RMA_RANGE);
  HPCM_Get(&address, 2, HPCM_INT, right, address, 2, HPCM_INT, win);
  EXPECT_EQ(HPCM_Win_fence(0, win), HPCM_ERR_RMA_RANGE);
  EXPECT_EQ(data, (Ints{left, -1}));
  EXPECT_EQ(HPCM_Win_detach(win, data.data()), HPCM_SUCCESS);
  HPCM_Win_free(&win);
}

TEST(OneSided, MistakesHaveTheirClasses) {
  const Exposed window(2);
  const HPCM_Win win = window.win;
  const std::pair<int, int> outcomes[] = {
      {HPCM_Put(&me, 1, HPCM_INT, right, 0, 1, HPCM_INT, win), HPCM_ERR_RMA_SYNC},
      {HPCM_Win_unlock(right, win), HPCM_ERR_RMA_SYNC},
      {HPCM_Win_flush(right, win), HPCM_ERR_RMA_SYNC},
      {HPCM_Win_complete(win), HPCM_ERR_RMA_SYNC},
      {HPCM_Win_wait(win), HPCM_ERR_RMA_SYNC},
      {HPCM_Win_lock(77, 0, 0, win), HPCM_ERR_LOCKTYPE},
      {HPCM_Win_fence(1, win), HPCM_ERR_ASSERT},
      {HPCM_Win_detach(win, &me), HPCM_ERR_RMA_FLAVOR},
      {HPCM_Win_fence(0, win), HPCM_SUCCESS},
      {HPCM_Put(&me, 1, HPCM_INT, HPCM_PROC_NULL, 0, 1, HPCM_INT, win), HPCM_SUCCESS},
      {HPCM_Put(&me, 1, HPCM_INT, ranks, 0, 1, HPCM_INT, win), HPCM_ERR_RANK},
      {HPCM_Put(&me, 1, HPCM_INT, right, 2, 1, HPCM_INT, win), HPCM_ERR_RMA_RANGE},
      {HPCM_Put(&me, 1, HPCM_INT, right, -1, 1, HPCM_INT, win), HPCM_ERR_DISP},
      {HPCM_Put(&me, 1, HPCM_INT, right, 0, 1, HPCM_SHORT, win), HPCM_ERR_TRUNCATE},
      {HPCM_Accumulate(&me, 1, HPCM_INT, right, 0, 1, HPCM_FLOAT, HPCM_SUM, win), HPCM_ERR_TYPE},
      {HPCM_Accumulate(&me, 1, HPCM_FLOAT, right, 0, 1, HPCM_FLOAT, HPCM_BOR, win), HPCM_ERR_OP},
  };
  for (const auto &outcome : outcomes)
    EXPECT_EQ(outcome.first, outcome.second) << "row " << &outcome - outcomes;
  const ReturnErrors returning;
  HPCM_Win none = HPCM_WIN_NULL;
  EXPECT_EQ(HPCM_Win_create(&none, me == 0 ? -1 : 0, 1, HPCM_INFO_NULL, world, &none),
            HPCM_ERR_SIZE);
  EXPECT_EQ(HPCM_Win_sync(none), HPCM_ERR_WIN);
}

Ints calls;

void noteError(HPCM_Win *where, int *code, ...) { calls = {*where, *code}; }

TEST(OneSided, AttributesAndErrorHandlers) {
  int key = 0;
  const auto onDelete = [](HPCM_Win win, int, void *, void *) {
    calls.push_back(win);
    return HPCM_SUCCESS;
  };
  HPCM_Win_create_keyval(HPCM_WIN_NULL_COPY_FN, onDelete, &key, nullptr);
  HPCM_Win win = HPCM_WIN_NULL;
  {
    Exposed window(3);
    win = window.win;
    void *value = nullptr;
    EXPECT_TRUE(ask(HPCM_Win_get_attr, win, HPCM_WIN_BASE, static_cast<void *>(&value)));
    EXPECT_EQ(value, window.data.data());
    EXPECT_TRUE(ask(HPCM_Win_get_attr, win, HPCM_WIN_SIZE, static_cast<void *>(&value)));
    EXPECT_EQ(*static_cast<HPCM_Aint *>(value), 12);
    HPCM_Win_set_attr(win, key, &key);
    HPCM_Errhandler handler = ask(HPCM_Win_create_errhandler, noteError);
    HPCM_Win_set_errhandler(win, handler);
    HPCM_Errhandler_free(&handler);
    HPCM_Win_unlock_all(win);
  }
  EXPECT_EQ(calls, (Ints{win, HPCM_ERR_RMA_SYNC, win}));
  HPCM_Win_free_keyval(&key);
}

} // namespace
