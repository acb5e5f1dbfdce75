// The launcher's judgement, on orders of events that a real job seldom produces.
#include "launcher/deadlock_watch.h"
#include "launcher/freeze_watch.h"

#include <gtest/gtest.h>

namespace {

using namespace std::chrono_literals;
using hpcm::bootstrap::Frame;
using hpcm::bootstrap::Kind;
using hpcm::launcher::DeadlockWatch;
using hpcm::launcher::FreezeWatch;

Frame stalled(int balance) {
  return {Kind::Stalled, 1, hpcm::bootstrap::Stall{balance, true, false, "", "waits"}.encode()};
}

Frame reply(const DeadlockWatch::Outcome &outcome) {
  return {Kind::StillStalled, outcome.frames.at(0).second.code, ""};
}

TEST(Watch, AsksNothingWhileAMessageIsUnderWay) {
  DeadlockWatch watch(2);
  EXPECT_TRUE(watch.heard(0, stalled(1)).frames.empty());
  EXPECT_TRUE(watch.heard(1, stalled(0)).frames.empty());
  EXPECT_EQ(watch.heard(1, stalled(-1)).frames.size(), 2U);
}

TEST(Watch, NeedsEveryRankToConfirmAfterTheLastReport) {
  DeadlockWatch watch(2);
  watch.heard(0, stalled(0));
  const Frame stale = reply(watch.heard(1, stalled(0)));
  EXPECT_FALSE(watch.heard(0, stale).deadlocked);
  const Frame fresh = reply(watch.heard(1, stalled(0)));
  EXPECT_FALSE(watch.heard(1, stale).deadlocked);
  EXPECT_FALSE(watch.heard(1, fresh).deadlocked);
  EXPECT_TRUE(watch.heard(0, fresh).deadlocked);
}

TEST(Watch, RefusesAMalformedReport) {
  EXPECT_THROW(DeadlockWatch(1).heard(0, {Kind::Stalled, 0, "nonsense"}), std::runtime_error);
}

TEST(Watch, CountsOnlySilenceThatItCouldHaveHeard) {
  FreezeWatch watch(2, 8s);
  watch.watch(0);
  watch.watch(1);
  EXPECT_FALSE(watch.pass(1h));
  for (int second = 2; second < 8; ++second) {
    watch.heard(0);
    EXPECT_FALSE(watch.pass(1s));
  }
  watch.heard(0);
  EXPECT_EQ(watch.pass(1s), 1);
}

} // namespace
