#include "launcher/restart/agreement.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <thread>

namespace hpcm::launcher {
namespace {

using namespace std::chrono_literals;
using bootstrap::Kind;

struct LastFrame final : RankChannels {
  void send(int, const bootstrap::Frame &sent) override { frame = sent; }
  void catchUp(int) override {}
  std::uint64_t inputUnderWay() const override { return 0; }

  bootstrap::Frame frame{Kind::End, 0, ""};
};

TEST(Agreement, AimsBeyondAnswersThatComeLate) {
  Options options;
  options.ranks = 1;
  options.checkpointInterval = 0;
  options.checkpointFolder = testing::TempDir() + "hpcm-agreement-XXXXXX";
  ASSERT_TRUE(mkdtemp(options.checkpointFolder.data()));
  LineMerger output(STDOUT_FILENO, 1), errors(STDERR_FILENO, 1);
  Recovery recovery(options, output, errors);
  LastFrame rank;
  Agreement agreement(recovery, rank);
  agreement.pass();
  std::this_thread::sleep_for(1100ms);
  agreement.heard(0, {Kind::Position, 0, checkpoint::encodeNumbers({5, 0, 1})});
  ASSERT_EQ(rank.frame.kind, Kind::Target);
  agreement.heard(0, {Kind::Missed, rank.frame.code, ""});
  agreement.preempt();
  agreement.pass();
  ASSERT_EQ(rank.frame.kind, Kind::Where);
  EXPECT_GE(std::chrono::microseconds(rank.frame.code), 2200ms);
  std::filesystem::remove_all(options.checkpointFolder);
}

} // namespace
} // namespace hpcm::launcher
