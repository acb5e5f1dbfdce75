#include "launcher/agent/agent_options.h"
#include "launcher/hosts/dealing.h"
#include "launcher/link/connection.h"
#include "launcher/link/incoming_file.h"
#include "launcher/link/proof.h"

#include <gtest/gtest.h>

#include <array>
#include <fstream>
#include <sys/socket.h>

namespace hpcm::launcher {
namespace {

std::string inHex(const std::string &bytes) {
  std::string text;
  for (const unsigned char byte : bytes)
    text += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
  return text;
}

// The expected values are those of Python's hmac module.
TEST(Proof, IsHmacSha256) {
  EXPECT_EQ(inHex(authenticate("Jefe", "what do ya want for nothing?")),
            "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843");
  EXPECT_EQ(inHex(authenticate(std::string(131, 'k'), std::string(55, 'm'))),
            "335b560b280b06ae5a89ed2e6e413c241f361db5ce2ff945d4c2231932c3bc1c");
  EXPECT_EQ(inHex(authenticate(std::string(64, 'k'), std::string(56, 'm'))),
            "62954b00cd56d4c95c6f80b8099009976316bcffc52eada7829bd724402693a1");
}

Offer offer(const std::string &name, const std::string &host, int slots) {
  Offer made;
  made.name = name;
  made.host = host;
  made.slots.resize(slots);
  made.cores = {{0}, {1}, {2}, {3}};
  made.quota = mostRanks;
  return made;
}

/// Each hand as "rank:processors/GPUs ...", with "!" after a crowded one.
std::vector<std::string> dealt(const std::vector<Offer> &offers, std::vector<std::string> words) {
  words.insert(words.end(), {"--on", "any", "app"});
  std::vector<std::string> hands;
  for (const Hand &hand : deal(offers, parseOptions(words))) {
    std::string &text = hands.emplace_back();
    for (const Seat &seat : hand.seating.seats) {
      text += (text.empty() ? "" : " ") + std::to_string(seat.rank) + ":";
      for (const int processor : seat.processors)
        text += std::to_string(processor);
      text += seat.gpus ? "/" + *seat.gpus : "";
    }
    text += hand.seating.isCrowded ? "!" : "";
  }
  return hands;
}

using Texts = std::vector<std::string>;

TEST(Dealing, AgentsOfOneHostDivideItsCoresAndSparesGetNothing) {
  EXPECT_EQ(
      dealt({offer("w10", "a", 1), offer("w2", "b", 1), offer("w1", "a", 1), offer("w3", "c", 1)},
            {"-n", "3"}),
      Texts({"1:23", "2:0123", "0:01", ""}));
}

TEST(Dealing, PacksInProportionToTheRoom) {
  EXPECT_EQ(dealt({offer("a", "a", 1), offer("b", "b", 3)}, {"-n", "8"}),
            Texts({"0:01 1:23", "2:0 3:0 4:1 5:2 6:2 7:3!"}));
}

TEST(Dealing, DividesTheGpusThatAnAgentSees) {
  Offer restricted = offer("b", "b", 2);
  restricted.visibleGpus = "4,5,6,7";
  EXPECT_EQ(dealt({offer("a", "a", 2), restricted},
                  {"-n", "4", "--gpus-per-rank", "2", "--cpus-per-rank", "1"}),
            Texts({"0:0/0,1 1:2/2,3", "2:0/4,5 3:2/6,7"}));
}

TEST(Options, OfEngines) {
  const Options options = parseOptions({"--on=ray", "-n", "2:8", "--memory-per-rank", "1.5GiB",
                                        "--resource", "licence=0.5", "--placement=spread", "app"});
  EXPECT_EQ(std::pair(options.leastRanks, options.ranks), std::pair(2, 8));
  EXPECT_EQ(options.memoryPerRank, 3U << 29);
  EXPECT_EQ(options.resources.at(0), std::pair(std::string("licence"), 0.5));
  EXPECT_EQ(options.placement, Options::Placement::Spread);
  for (const char *wrong : {"-n=8:2", "-n=2:", "--memory-per-rank=4", "--memory-per-rank=G",
                            "--resource=a", "--resource=a=nan", "--placement=near", "-ppn=2"})
    EXPECT_THROW(parseOptions({"--on=ray", "-n2", wrong, "app"}), LaunchError) << wrong;
  EXPECT_THROW(parseOptions({"-n2", "--file=input", "app"}), LaunchError);
}

TEST(Options, OfAnAgent) {
  const AgentOptions options({"--agent", "[::1]:70", "--rank=0-2,8/1", "--rank", ""});
  EXPECT_EQ(options.coordinator.host, "::1");
  EXPECT_EQ(options.slots.at(0).processors, Processors({0, 1, 2, 8}));
  EXPECT_EQ(options.slots.at(0).gpus, "1");
  EXPECT_EQ(options.slots.at(1).gpus, std::nullopt);
  for (const char *wrong : {"--agent=host", "--agent=:70", "--rank=3-1", "--ranks=0", "--name"})
    EXPECT_THROW(AgentOptions({"--agent=host:70", wrong}), LaunchError) << wrong;
}

TEST(Connection, CancelsAFileThatIsUnderWay) {
  std::array<int, 2> ends{};
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()), 0);
  Connection sender{Descriptor(ends[0])}, receiver{Descriptor(ends[1])};
  receiver.trust();
  sender.sendFile({FileHeader::Purpose::Part, "endless"}, "/dev/zero");
  sender.sendAfterFiles({Message::Type::CheckpointFrame});
  sender.transfer();
  sender.cancelFiles();
  sender.sendAfterFiles({Message::Type::Finished});
  std::vector<Message> others;
  for (int round = 0; round < 50; ++round) {
    sender.transfer();
    receiver.transfer();
    while (const auto message = receiver.next())
      if (message->type != Message::Type::FileData)
        others.push_back(*message);
  }
  ASSERT_EQ(others.size(), 3U);
  EXPECT_EQ(others[1].type, Message::Type::FileEnd);
  EXPECT_NE(others[1].body, "");
  EXPECT_EQ(others[2].type, Message::Type::Finished);
}

TEST(Fingerprint, CoversAllOfALargeProgram) {
  std::string path = testing::TempDir() + "hpcm-program-XXXXXX";
  ASSERT_TRUE(Descriptor(mkstemp(path.data())));
  const auto endingIn = [&](char last) {
    std::ofstream(path).seekp(17 << 20).put(last);
    return fingerprintOf(path);
  };
  EXPECT_EQ(endingIn('a'), endingIn('a'));
  EXPECT_NE(endingIn('a'), endingIn('b'));
  unlink(path.c_str());
}

TEST(IncomingFile, StaysInItsFolder) {
  std::string root = testing::TempDir() + "hpcm-incoming-XXXXXX";
  ASSERT_TRUE(mkdtemp(root.data()));
  const std::filesystem::path folder = root + "/in";
  std::filesystem::create_directory(folder);
  std::filesystem::create_symlink("..", folder / "up");
  for (const std::string &name : Texts{"../out", "a/../../out", root + "/out", "up/out", ""})
    EXPECT_THROW(IncomingFile(folder, {FileHeader::Purpose::Work, name}), std::runtime_error);
  EXPECT_FALSE(std::filesystem::exists(root + "/out"));
  std::filesystem::remove_all(root);
}

} // namespace
} // namespace hpcm::launcher
