#include "world.h"

namespace {

TEST(Decoding, GivesBackTheConstructorsArguments) {
  HPCM_Datatype column = ask(HPCM_Type_vector, 2, 3, 5, HPCM_INT);
  const HPCM_Aint places[] = {0, 64};
  HPCM_Datatype record =
      ask(HPCM_Type_create_struct, 2, Ints{1, 4}.data(), places, Ints{column, HPCM_CHAR}.data());
  HPCM_Type_free(&column);
  Ints counts(3);
  EXPECT_EQ(ask(HPCM_Type_get_envelope, record, &counts[0], &counts[1], &counts[2]),
            HPCM_COMBINER_STRUCT);
  EXPECT_EQ(counts, (Ints{3, 2, 2}));
  Ints integers(3);
  Ints types(2);
  HPCM_Aint addresses[2] = {};
  HPCM_Type_get_contents(record, 3, 2, 2, integers.data(), addresses, types.data());
  EXPECT_EQ(integers, (Ints{2, 1, 4}));
  EXPECT_EQ(addresses[1], 64);
  EXPECT_EQ(types[1], HPCM_CHAR);
  HPCM_Type_get_contents(types[0], 3, 0, 1, integers.data(), nullptr, &types[1]);
  EXPECT_EQ(integers, (Ints{2, 3, 5}));
  EXPECT_EQ(types[1], HPCM_INT);
  EXPECT_EQ(ask<HPCM_Count>(HPCM_Type_size_x, record), 28);
  HPCM_Type_free(&types[0]);
  HPCM_Type_free(&record);
}

TEST(DistributedArrays, DealOutBlocksAndCycles) {
  // 3 rows in blocks over 2 processes, and 5 columns in turns of 2 over 2.
  const Ints expected[] = {{0, 1, 4, 5, 6, 9}, {2, 3, 7, 8}, {10, 11, 14}, {12, 13}};
  for (int rank = 0; rank < 4; ++rank) {
    HPCM_Datatype part =
        ask(HPCM_Type_create_darray, 4, rank, 2, Ints{3, 5}.data(),
            Ints{HPCM_DISTRIBUTE_BLOCK, HPCM_DISTRIBUTE_CYCLIC}.data(),
            Ints{HPCM_DISTRIBUTE_DFLT_DARG, 2}.data(), Ints{2, 2}.data(), HPCM_ORDER_C, HPCM_INT);
    HPCM_Type_commit(&part);
    Ints held(ask(HPCM_Type_size, part) / sizeof(int));
    int position = 0;
    HPCM_Pack(sequence(15).data(), 1, part, held.data(), ask(HPCM_Type_size, part), &position,
              world);
    EXPECT_EQ(held, expected[rank]);
    EXPECT_EQ(ask<HPCM_Aint>(HPCM_Type_extent, part), 60);
    HPCM_Type_free(&part);
  }
}

TEST(TypeAttributes, AreCopiedAndDeleted) {
  int deletions = 0;
  int key = 0;
  const auto onDelete = [](HPCM_Datatype, int, void *value, void *) {
    ++*static_cast<int *>(value);
    return HPCM_SUCCESS;
  };
  HPCM_Type_create_keyval(HPCM_TYPE_DUP_FN, onDelete, &key, nullptr);
  HPCM_Datatype pair = ask(HPCM_Type_contiguous, 2, HPCM_INT);
  HPCM_Type_set_attr(pair, key, &deletions);
  HPCM_Datatype copy = ask(HPCM_Type_dup, pair);
  HPCM_Type_free(&pair);
  HPCM_Type_free(&copy);
  EXPECT_EQ(deletions, 2);
  const ReturnErrors returning;
  EXPECT_EQ(HPCM_Comm_set_attr(world, key, nullptr), HPCM_ERR_KEYVAL);
  HPCM_Type_free_keyval(&key);
}

HPCM_Request startLogging(std::string &log) {
  const auto query = [](void *state, HPCM_Status *status) {
    *static_cast<std::string *>(state) += 'q';
    return HPCM_Status_set_elements(status, HPCM_SHORT_INT, 3);
  };
  const auto release = [](void *state) {
    *static_cast<std::string *>(state) += 'f';
    return HPCM_SUCCESS;
  };
  const auto cancel = [](void *state, int complete) {
    *static_cast<std::string *>(state) += complete ? 'C' : 'c';
    return HPCM_SUCCESS;
  };
  return ask(HPCM_Grequest_start, +query, +release, +cancel, &log);
}

TEST(GeneralizedRequests, CallBackInOrder) {
  std::string log;
  HPCM_Request request = startLogging(log);
  HPCM_Status status;
  int done = 1;
  HPCM_Test(&request, &done, &status);
  EXPECT_FALSE(done);
  HPCM_Cancel(&request);
  HPCM_Grequest_complete(request);
  HPCM_Wait(&request, &status);
  EXPECT_EQ(log, "cqf");
  EXPECT_EQ(ask(HPCM_Get_count, &status, HPCM_BYTE), 8);

  const HPCM_Request copy = request = startLogging(log);
  HPCM_Request_free(&request);
  EXPECT_EQ(log, "cqf");
  HPCM_Grequest_complete(copy);
  EXPECT_EQ(log, "cqff");
}

} // namespace
