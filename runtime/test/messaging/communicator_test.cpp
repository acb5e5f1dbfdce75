#include "world.h"

#include <algorithm>

namespace {

/// The world ranks of a group, which it frees.
Ints members(HPCM_Group group) {
  Ints list = sequence(ask(HPCM_Group_size, group));
  HPCM_Group all = ask(HPCM_Comm_group, world);
  HPCM_Group_translate_ranks(group, static_cast<int>(list.size()), list.data(), all, list.data());
  HPCM_Group_free(&all);
  HPCM_Group_free(&group);
  return list;
}

/// The world ranks of a communicator, found by talking on it.
Ints speakers(HPCM_Comm comm) {
  Ints list(ask(HPCM_Comm_size, comm));
  HPCM_Allgather(&me, 1, HPCM_INT, list.data(), 1, HPCM_INT, comm);
  EXPECT_EQ(list[ask(HPCM_Comm_rank, comm)], me);
  EXPECT_EQ(list, members(ask(HPCM_Comm_group, comm)));
  return list;
}

Ints withMyParityFalling() {
  Ints list;
  for (int rank = ranks - 1; rank >= 0; --rank)
    if (rank % 2 == me % 2)
      list.push_back(rank);
  return list;
}

TEST(Groups, FollowSetAlgebraAndKeepTheirOrder) {
  if (ranks < 5)
    GTEST_SKIP();
  const HPCM_Group five = ask(HPCM_Group_incl, ask(HPCM_Comm_group, world), 5, sequence(5).data());
  const HPCM_Group a = ask(HPCM_Group_incl, five, 3, Ints{3, 0, 2}.data());
  const HPCM_Group b = ask(HPCM_Group_excl, five, 2, Ints{1, 0}.data());
  EXPECT_EQ(members(ask(HPCM_Group_union, a, b)), (Ints{3, 0, 2, 4}));
  EXPECT_EQ(members(ask(HPCM_Group_intersection, a, b)), (Ints{3, 2}));
  EXPECT_EQ(members(ask(HPCM_Group_difference, a, b)), (Ints{0}));
  EXPECT_EQ(ask(HPCM_Group_difference, a, a), HPCM_GROUP_EMPTY);
  int ranges[2][3] = {{4, 0, -3}, {2, 2, 1}};
  EXPECT_EQ(members(ask(HPCM_Group_range_incl, five, 2, ranges)), (Ints{4, 1, 2}));
  EXPECT_EQ(members(ask(HPCM_Group_range_excl, five, 2, ranges)), (Ints{0, 3}));
  EXPECT_EQ(ask(HPCM_Group_rank, b), me >= 2 && me < 5 ? me - 2 : HPCM_UNDEFINED);
  EXPECT_EQ((Ints{ask(HPCM_Group_compare, a, a), ask(HPCM_Group_compare, a, b),
                  ask(HPCM_Group_compare, a, ask(HPCM_Group_intersection, five, a))}),
            (Ints{HPCM_IDENT, HPCM_UNEQUAL, HPCM_SIMILAR}));
}

TEST(Communicators, SplitAndCreateAgree) {
  const Ints expected = withMyParityFalling();
  const HPCM_Group group = ask(HPCM_Group_incl, ask(HPCM_Comm_group, world),
                               static_cast<int>(expected.size()), expected.data());
  const HPCM_Comm split = ask(HPCM_Comm_split, world, me % 2, -me);
  for (HPCM_Comm comm :
       {ask(HPCM_Comm_create, world, group), ask(HPCM_Comm_create_group, world, group, 3),
        ask(HPCM_Comm_dup_with_info, split, HPCM_INFO_NULL)}) {
    EXPECT_EQ(speakers(comm), expected);
    EXPECT_EQ(ask(HPCM_Comm_compare, comm, split), HPCM_CONGRUENT);
    HPCM_Status status;
    const int rank = ask(HPCM_Comm_rank, comm);
    const int mirror = ask(HPCM_Comm_size, comm) - 1 - rank;
    HPCM_Sendrecv(nullptr, 0, HPCM_INT, mirror, 0, nullptr, 0, HPCM_INT, HPCM_ANY_SOURCE, 0, comm,
                  &status);
    EXPECT_EQ(status.HPCM_SOURCE, mirror);
    HPCM_Comm_free(&comm);
    EXPECT_EQ(comm, HPCM_COMM_NULL);
  }
  EXPECT_EQ(ask(HPCM_Comm_split, world, me == 0 ? 0 : HPCM_UNDEFINED, 0) == HPCM_COMM_NULL,
            me != 0);
  EXPECT_EQ(speakers(ask(HPCM_Comm_split_type, world, HPCM_COMM_TYPE_SHARED, 0, HPCM_INFO_NULL)),
            ranksOfThisHost());
  EXPECT_EQ(speakers(HPCM_COMM_SELF), Ints{me});
  EXPECT_FALSE(ask(HPCM_Comm_test_inter, split));

  char name[HPCM_MAX_OBJECT_NAME];
  HPCM_Comm_set_name(split, "parity");
  ask(HPCM_Comm_get_name, split, name);
  EXPECT_STREQ(name, "parity");
}

TEST(Attributes, AreCopiedAndDeleted) {
  int deleted = 0;
  HPCM_Comm_delete_attr_function *add = [](HPCM_Comm, int, void *value, void *total) {
    *static_cast<int *>(total) += *static_cast<int *>(value);
    return HPCM_SUCCESS;
  };
  int copied = 0;
  int uncopied = 0;
  HPCM_Comm_create_keyval(HPCM_COMM_DUP_FN, add, &copied, &deleted);
  HPCM_Keyval_create(HPCM_NULL_COPY_FN, add, &uncopied, &deleted);
  int values[] = {1, 10};
  HPCM_Comm_set_attr(world, copied, &values[0]);
  HPCM_Attr_put(world, uncopied, &values[1]);
  HPCM_Comm copy = ask(HPCM_Comm_dup, world);
  int *found = nullptr;
  EXPECT_FALSE(ask(HPCM_Attr_get, copy, uncopied, static_cast<void *>(&found)));
  EXPECT_TRUE(ask(HPCM_Comm_get_attr, copy, copied, static_cast<void *>(&found)));
  EXPECT_EQ(found, &values[0]);
  HPCM_Comm_delete_attr(world, copied);
  HPCM_Attr_delete(world, uncopied);
  HPCM_Comm_free_keyval(&copied);
  HPCM_Keyval_free(&uncopied);
  HPCM_Comm_free(&copy);
  EXPECT_EQ(deleted, 12);
  ASSERT_TRUE(ask(HPCM_Comm_get_attr, world, HPCM_TAG_UB, static_cast<void *>(&found)));
  EXPECT_GE(*found, 32767);
}

Ints balanced(int nodes, Ints lengths) {
  HPCM_Dims_create(nodes, static_cast<int>(lengths.size()), lengths.data());
  return lengths;
}

TEST(Cartesian, BalancesDimensions) {
  EXPECT_EQ(balanced(6, {0, 0}), (Ints{3, 2}));
  EXPECT_EQ(balanced(7, {0, 0}), (Ints{7, 1}));
  EXPECT_EQ(balanced(6, {0, 3, 0}), (Ints{2, 3, 1}));
  EXPECT_EQ(balanced(72, {0, 0}), (Ints{9, 8}));
  EXPECT_EQ(balanced(5040, {0, 0, 0}), (Ints{21, 16, 15}));
  EXPECT_EQ(balanced(1, {0, 0}), (Ints{1, 1}));
  EXPECT_EQ(balanced(1 << 30, {0, 0, 0}), (Ints{1024, 1024, 1024}));
}

TEST(Cartesian, FindsNeighboursAndSlices) {
  const int columns = std::min(2, ranks);
  const int rows = ranks / columns;
  const HPCM_Comm grid =
      ask(HPCM_Cart_create, world, 2, Ints{rows, columns}.data(), Ints{1, 0}.data(), 1);
  ASSERT_EQ(grid == HPCM_COMM_NULL, me >= rows * columns);
  EXPECT_EQ(ask(HPCM_Topo_test, world), HPCM_UNDEFINED);
  if (grid == HPCM_COMM_NULL)
    return;
  const int row = me / columns;
  const int column = me % columns;
  Ints got(8);
  HPCM_Cart_get(ask(HPCM_Comm_dup, grid), 2, &got[0], &got[2], &got[4]);
  HPCM_Cart_coords(grid, rows * columns - 1, 2, &got[6]);
  EXPECT_EQ(got, (Ints{rows, columns, 1, 0, row, column, rows - 1, columns - 1}));
  EXPECT_EQ(ask(HPCM_Cart_rank, grid, Ints{row - 3 * rows, column}.data()), me);
  got.resize(4);
  HPCM_Cart_shift(grid, 0, 1, &got[0], &got[1]);
  HPCM_Cart_shift(grid, 1, 1, &got[2], &got[3]);
  EXPECT_EQ(got, (Ints{(row + rows - 1) % rows * columns + column,
                       (row + 1) % rows * columns + column, column > 0 ? me - 1 : HPCM_PROC_NULL,
                       column + 1 < columns ? me + 1 : HPCM_PROC_NULL}));
  const HPCM_Comm slice = ask(HPCM_Cart_sub, grid, Ints{0, 1}.data());
  EXPECT_EQ(speakers(slice), sequence(columns, row * columns));
  EXPECT_EQ((Ints{ask(HPCM_Topo_test, slice), ask(HPCM_Cartdim_get, slice)}), (Ints{HPCM_CART, 1}));
}

TEST(Info, KeepsItsEntries) {
  HPCM_Info first = ask(HPCM_Info_create);
  HPCM_Info_set(first, "colour", "yellow");
  HPCM_Info_set(first, "shape", "round");
  const HPCM_Info second = ask(HPCM_Info_dup, first);
  HPCM_Info_free(&first);
  HPCM_Info_delete(second, "shape");
  char text[HPCM_MAX_INFO_KEY + 1];
  int length = 0;
  EXPECT_EQ(ask(HPCM_Info_get_nkeys, second), 1);
  HPCM_Info_get_nthkey(second, 0, text);
  EXPECT_TRUE(ask(HPCM_Info_get_valuelen, second, text, &length));
  EXPECT_EQ(length, 6);
  EXPECT_FALSE(ask(HPCM_Info_get, second, "shape", 4, text));
  EXPECT_TRUE(ask(HPCM_Info_get, second, "colour", 4, text));
  EXPECT_STREQ(text, "yell");
}

} // namespace
