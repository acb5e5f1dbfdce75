// The files of a checkpoint folder: round trips, and seeded damage.
#include "checkpoint/format/layout.h"
#include "checkpoint/protocol.h"
#include "launcher/options.h"
#include "launcher/restart/store.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <random>

using namespace hpcm::checkpoint;
using hpcm::launcher::LaunchError;
using hpcm::launcher::Store;

namespace {

const Identity job{{{"print", {"-n", "", "12"}}}};

class Format : public testing::Test {
protected:
  void SetUp() override { ASSERT_NE(mkdtemp(folder.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(folder); }

  std::size_t below(std::size_t limit) { return random() % limit; }
  std::string noise(std::size_t size) {
    std::string text(size, '\0');
    for (char &letter : text)
      letter = static_cast<char>(random());
    return text;
  }
  std::string damage(std::string text) {
    for (std::size_t changes = 1 + below(3); changes > 0 && !text.empty(); --changes) {
      const std::size_t at = below(text.size());
      switch (below(5)) {
      case 0:
        text.resize(at);
        break;
      case 1:
        text.erase(at, 1 + below(8));
        break;
      case 2:
        text.insert(at, noise(1 + below(8)));
        break;
      case 3:
        // A long number.
        text.replace(at, below(10), std::string(below(11), '\xff'));
        break;
      default:
        text[at] = static_cast<char>(text[at] ^ 1 << below(8));
      }
    }
    return text;
  }
  static void put(const std::string &path, const std::string &contents) {
    // Truncating a file makes some file systems sync it.
    std::filesystem::remove(path);
    std::ofstream(path, std::ios::binary) << contents;
  }
  static void save(Store &store, std::uint64_t iteration) {
    const std::int32_t attempt = store.beginAttempt();
    PartWriter part(numberedFolder(store.root, partialPrefix, attempt) + "/" + partName(0));
    store.commit(attempt, {{}, iteration, 0, {{part.finish(), {}}}});
  }

  std::string folder = testing::TempDir() + "/format-XXXXXX";
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must come again.
  std::mt19937_64 random{9};
};

template <class Action>
bool isRefused(Action action) {
  try {
    action();
    return false;
  } catch (const Refusal &) {
    return true;
  }
}

TEST_F(Format, SectionsComeBackInPiecesOfAnySize) {
  const std::string path = folder + "/part", source = noise(1 << 20);
  const auto pieceSize = [&] { return below(std::size_t{2} << below(19)); };
  std::vector<std::string> sections(6);
  PartWriter writer(path);
  for (std::size_t index = 0; index < sections.size(); ++index) {
    writer.startSection(std::to_string(index));
    for (std::size_t piece = 0; piece < 20 * index; ++piece) {
      const std::string text = source.substr(below(source.size()), pieceSize());
      writer.bytes(text.data(), text.size());
      sections[index] += text;
    }
  }
  verifyPart(path, writer.finish());

  const PartReader part(path);
  EXPECT_EQ(part.section("other"), nullptr);
  for (std::size_t index = 0; index < sections.size(); ++index) {
    const auto reader = part.section(std::to_string(index));
    std::string read;
    while (reader->left() > 0) {
      std::string piece(std::min(pieceSize(), reader->left()), '\0');
      reader->bytes(piece.data(), piece.size());
      read += piece;
    }
    EXPECT_TRUE(read == sections[index]) << index;
    EXPECT_THROW(reader->number(), Refusal);
  }
}

TEST_F(Format, EveryDamagedPartIsFoundAndSafeToRead) {
  const std::string path = folder + "/part";
  PartWriter writer(path);
  for (const char *name : {"a", "b"}) {
    writer.startSection(name);
    writer.text(noise(20));
  }
  const PartSummary summary = writer.finish();
  const std::string whole = readWhole(path);
  int opened = 0;
  for (int round = 0; round < 3000; ++round) {
    const std::string damaged = damage(whole);
    put(path, damaged);
    ASSERT_EQ(isRefused([&] { verifyPart(path, summary); }), damaged != whole) << round;
    opened += !isRefused([&] {
      for (const char *name : {"a", "b"})
        if (const auto section = PartReader(path).section(name))
          EXPECT_LT(section->text().size(), damaged.size());
    });
  }
  EXPECT_GT(opened, 100);
}

TEST_F(Format, EveryDamagedManifestIsFoundAndSafeToRead) {
  const std::string whole = Manifest{job, 300, 5, {{{1000, 77}, {{8, 2}, "held"}}}}.encode();
  const std::string magic = whole.substr(0, 8), body(unseal(magic, whole));
  int decoded = 0;
  for (int round = 0; round < 10'000; ++round) {
    const std::string damaged = damage(whole);
    ASSERT_EQ(isRefused([&] { Manifest::decode(damaged); }), damaged != whole) << round;
    // With a right checksum, the damage reaches the parser.
    decoded += !isRefused([&] {
      const Manifest manifest = Manifest::decode(seal(magic, damage(body)));
      EXPECT_EQ(manifest.parts.size(), manifest.identity.commands.size());
      EXPECT_EQ(Manifest::decode(manifest.encode()).encode(), manifest.encode());
    });
  }
  EXPECT_GT(decoded, 100);
}

TEST_F(Format, ALaterVersionIsRefusedAndNotCalledDamaged) {
  Store store(folder, 1);
  store.admit(job);
  save(store, 1);
  StringWriter later;
  later.written = "HPCMMANI";
  later.fixed(formatVersion + 1, 4);
  later.fixed(checksumOf(later.written));
  put(folder + "/hpcm-checkpoint-1/manifest", later.written);
  EXPECT_THROW(store.findLastGood(), LaunchError);
}

TEST_F(Format, AnUnfinishedAttemptDoesNotCount) {
  {
    Store store(folder, 1);
    store.admit(job);
    for (const std::uint64_t iteration : {10, 20, 30})
      save(store, iteration);
    // As if killed just before the rename.
    std::filesystem::rename(folder + "/hpcm-checkpoint-3", folder + "/hpcm-partial-3");
  }
  Store store(folder, 1);
  EXPECT_TRUE(store.findLastGood().empty());
  EXPECT_EQ(store.lastGood().value().manifest.iteration, 20U);
  EXPECT_TRUE(store.admit(job));
  EXPECT_FALSE(std::filesystem::exists(folder + "/hpcm-partial-3"));
}

TEST_F(Format, AFinishedJobIsNotResumed) {
  {
    Store store(folder, 1);
    store.admit(job);
    save(store, 10);
    // As if killed after the first step of clearing the folder.
    std::filesystem::rename(folder + "/hpcm-job", folder + "/hpcm-finished");
  }
  Store store(folder, 1);
  EXPECT_TRUE(store.findLastGood().empty());
  EXPECT_FALSE(store.hasCheckpoints());
  EXPECT_FALSE(store.admit(job));
}

} // namespace
