#include "world.h"

#include <algorithm>
#include <csignal>
#include <fstream>
#include <sys/resource.h>
#include <unistd.h>

namespace {

constexpr int readWrite = HPCM_MODE_CREATE | HPCM_MODE_EXCL | HPCM_MODE_RDWR;
HPCM_Status *const ignore = HPCM_STATUS_IGNORE;

struct Scratch {
  Scratch() {
    int process = getpid();
    HPCM_Bcast(&process, 1, HPCM_INT, 0, world);
    path = testing::TempDir() + "hpcm-file-test-" + std::to_string(process);
    file = ask(HPCM_File_open, world, path.c_str(), readWrite | HPCM_MODE_DELETE_ON_CLOSE,
               HPCM_INFO_NULL);
  }
  ~Scratch() {
    EXPECT_EQ(HPCM_File_close(&file), HPCM_SUCCESS);
    EXPECT_NE(access(path.c_str(), F_OK), 0);
    HPCM_Barrier(world);
  }
  void view(HPCM_Datatype tile = HPCM_INT, HPCM_Offset displacement = 0) const {
    EXPECT_EQ(HPCM_File_set_view(file, displacement, HPCM_INT, tile, "native", HPCM_INFO_NULL),
              HPCM_SUCCESS);
  }
  /// As another program would read them.
  Ints contents() const {
    HPCM_Barrier(world);
    Ints all;
    std::ifstream stream(path, std::ios::binary);
    for (int value = 0; stream.read(reinterpret_cast<char *>(&value), sizeof value);)
      all.push_back(value);
    HPCM_Barrier(world);
    return all;
  }

  std::string path;
  HPCM_File file;
};

TEST(Files, ViewsInterleaveTheRanks) {
  const Scratch scratch;
  const HPCM_File file = scratch.file;
  // After a header of one int, each rank has three columns of every row. A tile is two rows.
  const int width = 3 * ranks;
  HPCM_Datatype tile = ask(HPCM_Type_create_subarray, 2, Ints{2, width}.data(), Ints{2, 3}.data(),
                           Ints{0, 3 * me}.data(), HPCM_ORDER_C, HPCM_INT);
  HPCM_Datatype spaced = ask(HPCM_Type_create_resized, HPCM_INT, 0, 2 * sizeof(int));
  HPCM_Type_commit(&tile);
  HPCM_Type_commit(&spaced);
  scratch.view(tile, sizeof(int));
  HPCM_Type_free(&tile);
  const auto at = [&](int position) { return 1 + position / 3 * width + 3 * me + position % 3; };
  Ints mine(30, -1);
  for (std::size_t position = 0; position < 15; ++position)
    mine[2 * position] = at(static_cast<int>(position));
  HPCM_File_write_all(file, mine.data(), 4, spaced, ignore);
  HPCM_Request request = ask(HPCM_File_iwrite, file, &mine[8], 4, spaced);
  HPCM_Status status;
  HPCM_Wait(&request, &status);
  EXPECT_EQ(ask(HPCM_Get_count, &status, HPCM_INT), 4);
  HPCM_File_write_at_all_begin(file, 8, &mine[16], 7, spaced);
  HPCM_File_write_at_all_end(file, &mine[16], &status);
  EXPECT_EQ(ask(HPCM_Get_count, &status, HPCM_INT), 7);
  EXPECT_EQ(scratch.contents(), sequence(1 + 5 * width));

  EXPECT_EQ(ask<HPCM_Offset>(HPCM_File_get_position, file), 8);
  EXPECT_EQ(ask<HPCM_Offset>(HPCM_File_get_byte_offset, file, 10), 4 * at(10));
  HPCM_File_seek(file, -14, HPCM_SEEK_END);
  Ints back(40, -1);
  HPCM_File_read(file, &back[2], 19, spaced, &status);
  EXPECT_EQ(ask(HPCM_Get_count, &status, HPCM_INT), 14);
  mine[0] = -1;
  mine.resize(40, -1);
  EXPECT_EQ(back, mine);
  HPCM_Type_free(&spaced);
}

TEST(Files, TheSharedPointerGivesEachWriteItsOwnPlace) {
  const Scratch scratch;
  scratch.view();
  const int first = me * (me - 1) / 2;
  const int total = ranks * (ranks - 1) / 2;
  HPCM_File_write_ordered(scratch.file, sequence(me, first).data(), me, HPCM_INT, ignore);
  EXPECT_EQ(scratch.contents(), sequence(total));
  HPCM_File_set_atomicity(scratch.file, 1);
  for (const int value : sequence(3, total + 3 * me))
    HPCM_File_write_shared(scratch.file, &value, 1, HPCM_INT, ignore);
  Ints all = scratch.contents();
  std::ranges::sort(all);
  EXPECT_EQ(all, sequence(total + 3 * ranks));
  EXPECT_EQ(ask<HPCM_Offset>(HPCM_File_get_position_shared, scratch.file), total + 3 * ranks);
  HPCM_File_seek_shared(scratch.file, 0, HPCM_SEEK_SET);
  Ints back(me);
  HPCM_File_read_ordered(scratch.file, back.data(), me, HPCM_INT, ignore);
  EXPECT_EQ(back, sequence(me, first));
}

TEST(Files, SizesAndAppending) {
  const Scratch scratch;
  HPCM_File_preallocate(scratch.file, 100);
  EXPECT_EQ(ask<HPCM_Offset>(HPCM_File_get_size, scratch.file), 100);
  HPCM_File_set_size(scratch.file, 4);
  HPCM_File again = ask(HPCM_File_open, world, ("ufs:" + scratch.path).c_str(),
                        HPCM_MODE_WRONLY | HPCM_MODE_APPEND, HPCM_INFO_NULL);
  const int value = me + 1;
  HPCM_File_write_ordered(again, &value, 1, HPCM_INT, ignore);
  HPCM_File_close(&again);
  EXPECT_EQ(scratch.contents(), sequence(ranks + 1));
}

TEST(Files, AWriteThatIsCutShortFailsOnEveryRankAndIsPrinted) {
  const Scratch scratch;
  // One write puts the data in place only in part, and the next is refused.
  constexpr rlim_t limit = 1 << 30;
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit tight{limit, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  testing::internal::CaptureStderr();
  const int outcome =
      HPCM_File_write_at_all(scratch.file, limit - 2, &me, me == 0 ? 1 : 0, HPCM_INT, ignore);
  const std::string printed = testing::internal::GetCapturedStderr();
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  EXPECT_EQ(outcome, HPCM_ERR_IO);
  EXPECT_NE(printed.find("failed in HPCM_File_write_at_all"), std::string::npos);
}

TEST(Files, MistakesHaveTheirClasses) {
  const Scratch scratch;
  const HPCM_File file = scratch.file;
  const char *path = scratch.path.c_str();
  const std::string missing = scratch.path + "-missing";
  HPCM_File reading = ask(HPCM_File_open, world, path, HPCM_MODE_RDONLY, HPCM_INFO_NULL);
  HPCM_File_set_errhandler(file, HPCM_ERRORS_RETURN);
  HPCM_File_set_errhandler(reading, HPCM_ERRORS_RETURN);
  HPCM_Datatype backwards = ask(HPCM_Type_create_indexed_block, 2, 1, Ints{1, 0}.data(), HPCM_INT);
  HPCM_Type_commit(&backwards);
  scratch.view();
  HPCM_File none = HPCM_FILE_NULL;
  const std::pair<int, int> outcomes[] = {
      {HPCM_File_open(world, path, readWrite, HPCM_INFO_NULL, &none), HPCM_ERR_FILE_EXISTS},
      {HPCM_File_open(world, path, HPCM_MODE_CREATE, HPCM_INFO_NULL, &none), HPCM_ERR_AMODE},
      {HPCM_File_open(world, missing.c_str(), HPCM_MODE_RDWR, HPCM_INFO_NULL, &none),
       HPCM_ERR_NO_SUCH_FILE},
      {HPCM_File_delete(missing.c_str(), HPCM_INFO_NULL), HPCM_ERR_NO_SUCH_FILE},
      {HPCM_File_write(reading, &me, 1, HPCM_INT, ignore), HPCM_ERR_READ_ONLY},
      {HPCM_File_write(file, &me, 1, HPCM_SHORT, ignore), HPCM_ERR_TYPE},
      {HPCM_File_write_at(file, -1, &me, 1, HPCM_INT, ignore), HPCM_ERR_ARG},
      {HPCM_File_write_at(file, 1LL << 62, &me, 1, HPCM_INT, ignore), HPCM_ERR_ARG},
      {HPCM_File_seek(file, -1, HPCM_SEEK_CUR), HPCM_ERR_ARG},
      {HPCM_File_set_size(file, me), ranks > 1 ? HPCM_ERR_NOT_SAME : HPCM_SUCCESS},
      {HPCM_File_write_all_end(file, &me, ignore), HPCM_ERR_IO},
      {HPCM_File_set_view(file, 0, HPCM_INT, backwards, "native", HPCM_INFO_NULL), HPCM_ERR_TYPE},
      {HPCM_File_set_view(file, 0, HPCM_INT, HPCM_INT, "external32", HPCM_INFO_NULL),
       HPCM_ERR_UNSUPPORTED_DATAREP},
      // The view that was refused leaves none.
      {HPCM_File_write(file, &me, 1, HPCM_INT, ignore), HPCM_ERR_IO},
  };
  for (const auto &outcome : outcomes)
    EXPECT_EQ(outcome.first, outcome.second) << "row " << &outcome - outcomes;
  EXPECT_EQ(scratch.contents(), Ints());
  HPCM_File_close(&reading);
  HPCM_Type_free(&backwards);
}

} // namespace
