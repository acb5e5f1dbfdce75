// Which families of blocks are taken to die within their iteration.
#include "checkpoint/lifetimes.h"

#include <gtest/gtest.h>

#include <string>
#include <string_view>

using hpcm::checkpoint::heap::Lifetimes;

namespace {

/// `events` has `+` for a birth, `-` for a death, `!` for an escape and a space between iterations.
/// The result has a letter for each birth: `b` if it is taken to be brief, or `c` to be cleared.
std::string verdictsOn(std::string_view events) {
  Lifetimes lifetimes;
  const Lifetimes::Family family = Lifetimes::familyOf(&lifetimes, 1 << 20);
  std::uint32_t iteration = 1;
  std::string verdicts;
  for (const char event : events)
    if (event == '+')
      verdicts += lifetimes.noteBirth(family, iteration) ? 'b' : 'c';
    else if (event == '-')
      lifetimes.noteDeath(family, iteration);
    else if (event == '!')
      lifetimes.noteEscape(family);
    else
      ++iteration;
  return verdicts;
}

} // namespace

TEST(Lifetimes, TemporariesAreBriefAfterTheirFirstIteration) {
  EXPECT_EQ(verdictsOn("+-++-- +-+-  ++--"), "cccbbbb");
}

TEST(Lifetimes, OneBlockThatOutlivesItsIterationSettlesItsFamily) {
  EXPECT_EQ(verdictsOn("+ +- +-"), "ccc");
  EXPECT_EQ(verdictsOn("+ -+ -+"), "ccc");
  EXPECT_EQ(verdictsOn("+- + -+- +-"), "cbcc");
  EXPECT_EQ(verdictsOn("+! +- +-"), "ccc");
}
