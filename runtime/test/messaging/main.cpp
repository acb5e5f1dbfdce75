#include "world.h"

namespace {

class InStep : public testing::EmptyTestEventListener {
  /// The other ranks would wait for this one for ever.
  void OnTestPartResult(const testing::TestPartResult &result) override {
    if (!result.failed())
      return;
    std::fprintf(stderr, "%s:%d: rank %d: %s\n", result.file_name(), result.line_number(), me,
                 result.message());
    HPCM_Abort(world, 1);
  }
  /// So that no wildcard takes a message of the next test.
  void OnTestEnd(const testing::TestInfo &) override { HPCM_Barrier(world); }
};

} // namespace

int main(int argc, char **argv) {
  testing::InitGoogleTest(&argc, argv);
  // The runtime locks, and sleeps, differently when several threads may call it.
  const bool threads = argc > 1 && std::string(argv[1]) == "--threads";
  int provided = 0;
  HPCM_Init_thread(&argc, &argv, threads ? HPCM_THREAD_MULTIPLE : HPCM_THREAD_FUNNELED, &provided);
  if (provided != (threads ? HPCM_THREAD_MULTIPLE : HPCM_THREAD_FUNNELED))
    return 1;
  HPCM_Comm_rank(world, &me);
  HPCM_Comm_size(world, &ranks);
  left = (me + ranks - 1) % ranks;
  right = (me + 1) % ranks;

  testing::TestEventListeners &listeners = testing::UnitTest::GetInstance()->listeners();
  if (me != 0)
    delete listeners.Release(listeners.default_result_printer());
  listeners.Append(new InStep);
  const int status = RUN_ALL_TESTS();
  HPCM_Finalize();
  return ask(HPCM_Finalized) ? status : 1;
}
