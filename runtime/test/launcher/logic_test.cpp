#include "launcher/options.h"
#include "launcher/placement.h"

#include <gtest/gtest.h>

using namespace hpcm::launcher;

namespace {

using Words = std::vector<std::string>;
using Shares = std::vector<Processors>;

TEST(Options, TakeTheSpellingsOfBothMpiruns) {
  for (const Words &words :
       {Words{"-n", "3", "app", "-n", "9"}, Words{"-np", "3", "--", "app", "-n", "9"},
        Words{"--np=3", "--on=local", "app", "-n", "9"},
        Words{"-n3", "--oversubscribe", "--mca", "btl", "self", "app", "-n", "9"},
        Words{"-ppn", "3", "-hosts", "localhost:3", "--map-by", "core", "app", "-n", "9"}}) {
    const Options options = parseOptions(words);
    EXPECT_EQ(options.ranks, 3);
    EXPECT_EQ(options.command, (Words{"app", "-n", "9"}));
  }
  const Options options = parseOptions(
      {"-n", "1", "-x", "A=b=c", "-x", "B", "-genv", "C", "d", "--bind-to", "none", "app"});
  EXPECT_EQ(options.environment, (decltype(options.environment){{"A", "b=c"}, {"C", "d"}}));
  EXPECT_FALSE(options.bind);
}

TEST(Options, RefuseWhatTheyCannotHonour) {
  for (const Words &words :
       {Words{}, Words{"app"}, Words{"-n"}, Words{"-n", "2"}, Words{"-n", "0", "app"},
        Words{"-n", "2x", "app"}, Words{"-n", "99999999999", "app"}, Words{"-", "app"},
        Words{"-n", "2", "--frobnicate", "app"}, Words{"-n", "2", "--dry-run", "app"},
        Words{"-n", "2", "--hostfile", "hosts", "app"},
        Words{"-n", "2", "-H", "elsewhere.invalid", "app"}, Words{"-n", "4", "-ppn", "2", "app"},
        Words{"-n", "1", "a", ":", "-n", "1", "b"}, Words{"-n", "1", "-x", "=1", "app"}})
    EXPECT_THROW(parseOptions(words), LaunchError) << testing::PrintToString(words);
}

TEST(Options, ForCheckpoints) {
  const Options options = parseOptions(
      {"-n1", "--checkpoint-every=0.05", "--max-restarts", "0", "--checkpoint-dir", "d", "app"});
  EXPECT_EQ(options.checkpointFolder, "d");
  EXPECT_EQ(options.checkpointInterval, 0.05);
  EXPECT_EQ(options.mostRestarts, 0);
  for (const char *wrong : {"--checkpoint-every=0", "--checkpoint-every=nan",
                            "--checkpoint-dir=", "--checkpoint-every=5m", "--max-restarts=-1"})
    EXPECT_THROW(parseOptions({"-n1", "--checkpoint-dir=d", wrong, "app"}), LaunchError) << wrong;
  for (const char *alone : {"--checkpoint-every=1", "--max-restarts=1"})
    EXPECT_THROW(parseOptions({"-n1", alone, "app"}), LaunchError) << alone;
}

TEST(Placement, GivesWholeCoresThenThreadsThenTurns) {
  const Shares cores{{0, 3}, {1, 4}, {2, 5}};
  EXPECT_EQ(shareCores(cores, 1), (Shares{{0, 3, 1, 4, 2, 5}}));
  EXPECT_EQ(shareCores(cores, 2), (Shares{{0, 3}, {1, 4, 2, 5}}));
  EXPECT_EQ(shareCores(cores, 6), (Shares{{0}, {3}, {1}, {4}, {2}, {5}}));
  EXPECT_EQ(shareCores({{0}, {1}}, 5), (Shares{{0}, {0}, {0}, {1}, {1}}));
  EXPECT_EQ(shareCores({}, 2), (Shares{{}, {}}));
}

} // namespace
