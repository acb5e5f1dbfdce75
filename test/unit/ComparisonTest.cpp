#include "hpcm/Verify/Comparison.h"

#include <gmock/gmock.h>
#include <random>

namespace hpcm::verify {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Tally compare(const std::vector<std::string> &originals, const std::string &migrated,
              Tolerance tolerance = {}) {
  std::vector<Lines> runs(originals.size());
  std::ranges::transform(originals, runs.begin(), splitLines);
  Tally tally;
  compareText("out", runs, splitLines(migrated), tolerance, tally);
  return tally;
}

bool agree(const std::string &original, const std::string &migrated, Tolerance tolerance = {}) {
  const Tally tally = compare({original, original}, migrated, tolerance);
  return !tally.first && tally.gaps.empty();
}

Difference firstOf(const Tally &tally) { return tally.first.value_or(Difference()); }

TEST(Comparison, GivesTheToleranceToRealNumbersAlone) {
  EXPECT_TRUE(agree("e = 1.0000000000001", "e   =  1"));
  EXPECT_TRUE(agree("1.5D+03-2.0E-01", "1500.0 -0.2"));
  EXPECT_TRUE(agree("0 -0.0", "-0 0.0"));
  EXPECT_TRUE(agree("solving...1.0", "solving...0.9999999999999"));
  EXPECT_FALSE(agree("e = 1.00000000001", "e = 1.0"));
  EXPECT_FALSE(agree("10000000000000001", "10000000000000002", {.relative = 0.1}));
  EXPECT_FALSE(agree("hash 123456e1", "hash 123457e1", {.relative = 0.1}));
  EXPECT_FALSE(agree("1.0e-30", "0.0"));
  EXPECT_TRUE(agree("1.0e-30", "0.0", {.absolute = 1e-20}));
  EXPECT_FALSE(agree("1.0e+999", "2.0e+999"));
  EXPECT_FALSE(agree("1.0", "nan"));
  EXPECT_FALSE(agree("x = 1.0", "x = -1.0"));
  EXPECT_FALSE(agree("step 1", "step 1 more"));
  EXPECT_FALSE(agree("a\nb", "a"));
  EXPECT_FALSE(agree("a", "a\nb"));
}

TEST(Comparison, SetsAsideOnlyTheValuesThatVary) {
  const std::vector<std::string> runs = {"mass 2.50 in 0.31 s on 0x7f10\n",
                                         "mass 2.50 in 0.29 s on 0x5e22\n"};
  const Tally tally = compare(runs, "mass 2.50 in 12 s on 0x1\n");
  EXPECT_FALSE(tally.first);
  EXPECT_THAT(tally.setAside, ElementsAre("line 1 of out: mass 2.50 in <0.31> s on <0x7f10>"));
  EXPECT_EQ(tally.numbers, 1);
  EXPECT_THAT(firstOf(compare(runs, "mass 2.51 in 0.31 s on 0x1")).reason,
              HasSubstr("'2.50' became '2.51'"));
  EXPECT_TRUE(compare(runs, "mass 2.50 in nan s on 0x1").first);
}

TEST(Comparison, StillChecksASumWhoseLastDigitsVary) {
  const std::vector<std::string> runs = {"sum 1.00000000001", "sum 1.00000000003"};
  EXPECT_FALSE(compare(runs, "sum 1.00000000009").first);
  EXPECT_TRUE(compare(runs, "sum 1.00001").first);
}

TEST(Comparison, SaysWhenTheOriginalsCannotBeLinedUp) {
  EXPECT_EQ(compare({"a\nb", "a"}, "a").gaps.size(), 1);
}

TEST(Comparison, KeepsToTheOrderUnlessTheOriginalDoesNot) {
  const std::string one = "job 1 gave 0.5\njob 2 gave 0.7",
                    other = "job 2 gave 0.7\njob 1 gave 0.5";
  EXPECT_TRUE(compare({one, one}, other).first);
  EXPECT_FALSE(compare({one, other}, other).first);
  EXPECT_TRUE(compare({one, other}, "job 2 gave 0.5\njob 1 gave 0.7").first);
  EXPECT_TRUE(compare({one, other}, "job 2 gave 0.7").first);
}

TEST(Comparison, ReadsBinaryFilesAsNumbersOnlyIfTold) {
  auto file = [](double value) {
    return "head" + std::string(reinterpret_cast<const char *>(&value), sizeof value);
  };
  auto differs = [](const std::string &original, const std::string &migrated, Element element) {
    Tally tally;
    compareBinary("out", {original, original}, migrated, element, {}, tally);
    return tally.first.has_value();
  };
  EXPECT_FALSE(differs(file(1), file(1), Element::Byte));
  EXPECT_TRUE(differs(file(1), file(1 + 1e-15), Element::Byte));
  EXPECT_FALSE(differs(file(1), file(1 + 1e-15), Element::Double));
  EXPECT_TRUE(differs(file(1), file(1.001), Element::Double));
  EXPECT_TRUE(differs(file(1), file(NAN), Element::Double));
  EXPECT_TRUE(differs(file(1), "H" + file(1).substr(1), Element::Double));
  EXPECT_TRUE(differs(file(1), file(1) + "x", Element::Byte));
}

TEST(Comparison, CatchesAnyWrongDigitAmongTimings) {
  std::mt19937 random(7); // NOLINT(*-msc51-cpp, *-random-generator-seed): a test must repeat.
  auto number = [&] {
    constexpr std::array formats = {"%.6e", "%.4f", "%g", "%.0f", "(%.3f)", "x=%.2E,"};
    std::array<char, 64> text{};
    std::snprintf(text.data(), text.size(), formats[random() % formats.size()],
                  std::uniform_real_distribution(-1e4, 1e4)(random));
    return std::string(text.data());
  };
  for (int round = 0; round < 500; ++round) {
    std::string answers;
    for (int count = 0; count < 6; ++count)
      answers += number() + (random() % 3 ? " " : "\n");
    const std::vector<std::string> runs = {answers + "took 1.25 s", answers + "took 1.5 s"};
    ASSERT_FALSE(compare(runs, answers + "took 0.3 s").first) << answers;
    size_t place = 0;
    while (!std::isdigit(answers[place = random() % answers.size()]))
      continue;
    answers[place] = static_cast<char>('0' + (answers[place] - '0' + 1 + random() % 9) % 10);
    ASSERT_TRUE(compare(runs, answers + "took 0.3 s").first) << answers << runs[0];
  }
}

} // namespace
} // namespace hpcm::verify
