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

Options oneRank(double interval) {
  Options options;
  options.ranks = 1;
  options.checkpointInterval = interval;
  options.checkpointFolder = testing::TempDir() + "hpcm-agreement-XXXXXX";
  EXPECT_TRUE(mkdtemp(options.checkpointFolder.data()));
  return options;
}

TEST(Agreement, AMoveAsksAtOnceAndNeverEndsTheRunUnsaved) {
  Options options = oneRank(600);
  options.environment.emplace_back(bootstrap::checkpointVariable, "0.1");
  LineMerger output(STDOUT_FILENO, 1), errors(STDERR_FILENO, 1);
  Recovery recovery(options, output, errors);
  LastFrame rank;
  Agreement agreement(recovery, rank);
  agreement.move();
  // The rank has left the loop, for longer than a preemption would wait.
  for (int question = 0; question < 2; ++question) {
    rank.frame.kind = Kind::End;
    agreement.pass();
    ASSERT_EQ(rank.frame.kind, Kind::Where);
    agreement.heard(0, {Kind::Position, 0, checkpoint::encodeNumbers({5, 0, 0})});
    std::this_thread::sleep_for(300ms);
  }
  EXPECT_FALSE(agreement.outcome());
  std::filesystem::remove_all(options.checkpointFolder);
}

TEST(Agreement, AimsBeyondAnswersThatComeLate) {
  const Options options = oneRank(0);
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
