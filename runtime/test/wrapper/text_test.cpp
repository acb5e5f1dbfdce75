#include "wrapper/gpu_targets.h"
#include "wrapper/preprocessed.h"

#include <gtest/gtest.h>

namespace hpcm::wrapper {
namespace {

TEST(Preprocessed, BlanksOnlyRealIncludeLines) {
  const std::string kept = "# 1 \"it's.h\"\nchar c = '\"'; int n = 1'000; auto s = \"R\\\"(\";\n"
                           "auto k = u8R\"x(\n#include <a>\n)\"\n#include <b>\n)x\";\n";
  EXPECT_EQ(withoutIncludeLines("#include <a>\n" + kept + "#include_next <c>"),
            std::string(12, ' ') + "\n" + kept + std::string(17, ' '));
}

TEST(Preprocessed, SurvivesAnyTruncation) {
  const std::string text = "a = R\"x(b)x\" \"c\\\"\" '\\'' 1'0";
  for (std::size_t length = 0; length <= text.size(); ++length)
    EXPECT_EQ(withoutIncludeLines(text.substr(0, length)), text.substr(0, length));
}

TEST(Preprocessed, BlanksOnlyOurAnnotations) {
  const std::string theirs = "__attribute__((annotate(\"mine\")))";
  EXPECT_EQ(withoutAnnotations("__attribute__((annotate(\"hpcm.host\")))" + theirs),
            std::string(38, ' ') + theirs);
}

TEST(GpuTargets, ReplacesOnlyDroppedOnes) {
  const std::set<int> supported = architecturesIn("compute_75\ncompute_80\ncompute_100\n");
  const std::string oldest = "--generate-code=arch=compute_75,code=[sm_75,compute_75]";
  const std::string live = "--generate-code=arch=compute_80,code=sm_80";
  EXPECT_EQ(withLiveTargets({"--generate-code=arch=compute_35,code=sm_35", live,
                             "--generate-code=arch=compute_70,code=[sm_70,compute_70]"},
                            supported),
            (Words{live, oldest}));
  EXPECT_EQ(withLiveTargets({"--gpu-architecture=compute_60", "--gpu-code=sm_75"}, supported),
            Words{oldest});
  for (const char *target :
       {"--gpu-architecture=native", "--gpu-architecture=sm_100a", "--gpu-architecture=sm_999"})
    EXPECT_EQ(withLiveTargets({target}, supported), Words{target});
}

TEST(Process, QuotesForAShell) {
  const Words words = {"printf", "%s|", "a b", "it's", "", "$HOME", "-DF(x)=\"y\""};
  EXPECT_EQ(outputOf(words), "a b|it's||$HOME|-DF(x)=\"y\"|");
}

} // namespace
} // namespace hpcm::wrapper
