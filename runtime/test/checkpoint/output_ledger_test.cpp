#include "launcher/restart/output_ledger.h"

#include <gtest/gtest.h>

#include <random>

using hpcm::launcher::OutputLedger;

namespace {

std::string print(OutputLedger &ledger, std::string_view text) {
  const std::string_view unseen = ledger.unseen(0, text);
  if (!unseen.empty())
    ledger.passed(0, unseen);
  return std::string(unseen);
}

TEST(OutputLedger, RunsThatAreCutAnywhereAddUpToOne) {
  const std::string whole = "first\n\n\nthe fourth line\nx\nno newline";
  for (unsigned seed = 0; seed < 500; ++seed) {
    std::mt19937 random(seed);
    OutputLedger ledger(1);
    std::string output;
    for (int run = 0; run < 5; ++run) {
      ledger.startRun(false);
      const std::string text = whole.substr(0, run == 4 ? whole.size() : random() % whole.size());
      for (std::size_t at = 0, size = 0; at < text.size(); at += size) {
        size = 1 + random() % 9;
        output += print(ledger, text.substr(at, size));
      }
    }
    ASSERT_EQ(output, whole) << seed;
  }
}

TEST(OutputLedger, LinesMayChangeTheirLength) {
  OutputLedger ledger(1);
  ledger.startRun(false);
  print(ledger, "set-up\n");
  const OutputLedger::Position saved = ledger.positionOf(0);
  print(ledger, "took 1 s\ntook 1000");
  ledger.startRun(true);
  EXPECT_EQ(print(ledger, "a longer\nset-up\nthan\nbefore\n"), "");
  ledger.resumeAt(0, saved);
  EXPECT_EQ(print(ledger, "took 100 s\ntook 2 s\nnext\n"), "\nnext\n");
}

} // namespace
