#include "world.h"

#include <cstring>
#include <unistd.h>

namespace {

TEST(Errors, BadArgumentsHaveTheirClasses) {
  const ReturnErrors returning;
  int value = 0;
  HPCM_Datatype uncommitted = ask(HPCM_Type_contiguous, 1, HPCM_INT);
  HPCM_Comm predefined = world;
  HPCM_Request bogus = 12345;
  const std::pair<int, int> outcomes[] = {
      {HPCM_Send(&value, 1, HPCM_INT, ranks, 0, world), HPCM_ERR_RANK},
      {HPCM_Send(&value, 1, HPCM_INT, -1, 0, world), HPCM_ERR_RANK},
      {HPCM_Send(&value, 1, HPCM_INT, HPCM_ANY_SOURCE, 0, world), HPCM_ERR_RANK},
      {HPCM_Send(&value, 1, HPCM_INT, 0, HPCM_ANY_TAG, world), HPCM_ERR_TAG},
      {HPCM_Send(&value, -1, HPCM_INT, 0, 0, world), HPCM_ERR_COUNT},
      {HPCM_Send(nullptr, 1, HPCM_INT, 0, 0, world), HPCM_ERR_BUFFER},
      {HPCM_Send(&value, 1, HPCM_SUM, 0, 0, world), HPCM_ERR_TYPE},
      {HPCM_Send(&value, 1, uncommitted, 0, 0, world), HPCM_ERR_TYPE},
      {HPCM_Send(&value, 1, HPCM_INT, 0, 0, HPCM_COMM_NULL), HPCM_ERR_COMM},
      {HPCM_Bsend(&value, 1, HPCM_INT, 0, 0, world), HPCM_ERR_BUFFER},
      {HPCM_Bcast(&value, 1, HPCM_INT, ranks, world), HPCM_ERR_ROOT},
      {HPCM_Allreduce(HPCM_IN_PLACE, &value, 1, HPCM_FLOAT, HPCM_BAND, world), HPCM_ERR_OP},
      {HPCM_Comm_rank(world, nullptr), HPCM_ERR_ARG},
      {HPCM_Comm_free(&predefined), HPCM_ERR_COMM},
      {HPCM_Wait(&bogus, HPCM_STATUS_IGNORE), HPCM_ERR_REQUEST},
      {HPCM_Group_size(HPCM_GROUP_NULL, &value), HPCM_ERR_GROUP},
      {HPCM_Cartdim_get(world, &value), HPCM_ERR_TOPOLOGY},
      {HPCM_Dims_create(7, 2, Ints{2, 0}.data()), HPCM_ERR_DIMS},
      {HPCM_Pack(&me, 1, HPCM_INT, &bogus, 3, &value, world), HPCM_ERR_TRUNCATE},
      {HPCM_Comm_delete_attr(world, HPCM_TAG_UB), HPCM_ERR_KEYVAL},
      {HPCM_Init(nullptr, nullptr), HPCM_ERR_OTHER},
  };
  for (const auto &outcome : outcomes)
    EXPECT_EQ(ask(HPCM_Error_class, outcome.first), outcome.second)
        << "row " << &outcome - outcomes;
  HPCM_Type_free(&uncommitted);
}

TEST(Errors, ALongMessageIsCutAndReported) {
  const ReturnErrors returning;
  for (const int length : {3, 50000}) {
    Ints in(length, -1);
    const Ints out = sequence(length);
    HPCM_Request requests[2];
    HPCM_Status statuses[2];
    HPCM_Isend(out.data(), length, HPCM_INT, right, 0, world, &requests[0]);
    HPCM_Irecv(in.data(), length - 1, HPCM_INT, left, 0, world, &requests[1]);
    EXPECT_EQ(HPCM_Waitall(2, requests, statuses), HPCM_ERR_IN_STATUS);
    EXPECT_EQ(
        (Ints{statuses[0].HPCM_ERROR, statuses[1].HPCM_ERROR, in[length - 2], in[length - 1]}),
        (Ints{HPCM_SUCCESS, HPCM_ERR_TRUNCATE, length - 2, -1}));
  }
}

TEST(Errors, UnequalCountsInAReductionAreNotSummed) {
  const ReturnErrors returning;
  const Ints in(2, 1);
  Ints out(2);
  const int result =
      HPCM_Reduce(in.data(), out.data(), me == 0 ? 2 : 1, HPCM_INT, HPCM_SUM, 0, world);
  EXPECT_EQ(result, me == 0 && ranks > 1 ? HPCM_ERR_COUNT : HPCM_SUCCESS);
}

Ints seen;

void record(HPCM_Comm *comm, int *code, ...) { seen.insert(seen.end(), {*comm, *code}); }

TEST(Errors, AHandlerIsInheritedAndOutlivesItsHandle) {
  seen.clear();
  HPCM_Errhandler handler = ask(HPCM_Errhandler_create, record);
  const HPCM_Comm parent = ask(HPCM_Comm_dup, world);
  HPCM_Errhandler_set(parent, handler);
  HPCM_Errhandler again = ask(HPCM_Errhandler_get, parent);
  EXPECT_EQ(again, handler);
  HPCM_Errhandler_free(&again);
  HPCM_Errhandler_free(&handler);
  const HPCM_Comm child = ask(HPCM_Comm_dup, parent);
  EXPECT_EQ(HPCM_Send(&me, 1, HPCM_INT, 0, -5, child), HPCM_ERR_TAG);
  HPCM_Comm_call_errhandler(parent, HPCM_ERR_OTHER);
  EXPECT_EQ(seen, (Ints{child, HPCM_ERR_TAG, parent, HPCM_ERR_OTHER}));
  EXPECT_EQ(ask(HPCM_Comm_get_errhandler, world), HPCM_ERRORS_ARE_FATAL);
  EXPECT_NE(ask(HPCM_Comm_create_errhandler, record), HPCM_ERRHANDLER_NULL);

  char text[HPCM_MAX_ERROR_STRING];
  ask(HPCM_Error_string, HPCM_ERR_TAG, text);
  EXPECT_STREQ(text, "HPCM_ERR_TAG: invalid tag");
}

TEST(Environment, DescribesItself) {
  char expected[HPCM_MAX_PROCESSOR_NAME];
  char text[HPCM_MAX_PROCESSOR_NAME];
  gethostname(expected, sizeof expected);
  ask(HPCM_Get_processor_name, text);
  const char *given = std::getenv("HPCM_LAUNCHER_HOST");
  EXPECT_STREQ(text, given ? given : expected);
  ask(HPCM_Get_library_version, text);
  EXPECT_TRUE(std::string(text).starts_with("hpc-migrate"));
  int version = 0;
  EXPECT_EQ(ask(HPCM_Get_version, &version), HPCM_SUBVERSION);
  EXPECT_EQ((Ints{version, ask(HPCM_Initialized), ask(HPCM_Finalized), HPCM_Pcontrol(1)}),
            (Ints{3, 1, 0, HPCM_SUCCESS}));
  EXPECT_TRUE(HPCM_Wtick() > 0 && HPCM_Wtick() <= 0.01);
  void *memory = nullptr;
  HPCM_Alloc_mem(100, HPCM_INFO_NULL, static_cast<void *>(&memory));
  ASSERT_NE(memory, nullptr);
  std::memset(memory, 1, 100);
  EXPECT_EQ(HPCM_Free_mem(memory), HPCM_SUCCESS);
}

TEST(Errors, AProgramAddsItsOwn) {
  const ReturnErrors returning;
  const int errorClass = ask(HPCM_Add_error_class);
  const int code = ask(HPCM_Add_error_code, errorClass);
  HPCM_Add_error_string(code, "the mesh is tangled");
  char text[HPCM_MAX_ERROR_STRING];
  EXPECT_EQ(ask(HPCM_Error_string, code, text), 19);
  EXPECT_STREQ(text, "the mesh is tangled");
  EXPECT_EQ(ask(HPCM_Error_class, code), errorClass);
  int *last = nullptr;
  ask(HPCM_Comm_get_attr, world, HPCM_LASTUSEDCODE, static_cast<void *>(&last));
  EXPECT_EQ(*last, code);
  EXPECT_EQ(HPCM_Add_error_string(HPCM_ERR_TAG, "mine"), HPCM_ERR_ARG);
}

} // namespace
