#include "TreeTest.h"

#include <csignal>
#include <sys/resource.h>
#include <unistd.h>

namespace hpcm {
namespace {

using namespace std::chrono_literals;

class WriteTree : public TreeTest {
protected:
  /// The error, or nothing.
  std::string write(const FileContents &contents = {}) const {
    return llvm::toString(writeTree(scan(), contents, output.native()));
  }

  std::string check(const fs::path &folder) const {
    return llvm::toString(checkOutputFolder(source.native(), folder.native()));
  }

  FileContents snapshot() const {
    FileContents files;
    for (const fs::directory_entry &entry : fs::recursive_directory_iterator(output))
      if (entry.is_regular_file() && entry.path().filename() != ".hpcm-manifest")
        files[entry.path().lexically_relative(output)] = get(entry);
    return files;
  }

  void age(const char *path, std::chrono::hours hours) const {
    fs::last_write_time(source / path, fs::file_time_type::clock::now() - hours);
  }

  /// Writes in a process that may not make a file of more than 100 bytes.
  void writeWithoutSpace(void (*onOverflow)(int)) const {
    std::signal(SIGXFSZ, onOverflow);
    rlimit size = {100, 100};
    setrlimit(RLIMIT_FSIZE, &size);
    std::string error = write({{"a.c", std::string(1000, 'x')}});
    _exit(error.find("out/a.c: cannot write the output") == std::string::npos);
  }
};

TEST_F(WriteTree, CopiesWithContentsPermissionsAndTimes) {
  put("a.c", "old");
  put("sub/run.sh", "run");
  fs::permissions(source / "sub/run.sh", static_cast<fs::perms>(0750));
  age("a.c", 2h);
  output = folder / "new/out";
  ASSERT_EQ(write({{"a.c", "new"}, {"x/y/added", "!"}}), "");
  EXPECT_EQ(snapshot(), (FileContents{{"a.c", "new"}, {"sub/run.sh", "run"}, {"x/y/added", "!"}}));
  EXPECT_EQ(get(source / "a.c"), "old");
  EXPECT_EQ(fs::status(output / "sub/run.sh").permissions(), static_cast<fs::perms>(0750));
  EXPECT_TRUE(fs::last_write_time(output / "a.c") == fs::last_write_time(source / "a.c"));
  EXPECT_EQ(std::ranges::distance(fs::directory_iterator(folder / "new")), 1);
}

TEST_F(WriteTree, ARerunKeepsOtherFilesAndDropsOurOldOnes) {
  for (const char *path : {"same.c", "changed.c", "gone/a.c", "used/a.c"}) {
    put(path, "1");
    age(path, 2h);
  }
  ASSERT_EQ(write(), "");
  put(output / "used/result", "mine");
  put(output / "changed.o", "object");
  age("../out/changed.o", 1h);
  auto before = fs::last_write_time(output / "same.c");
  put("same.c", "1");
  fs::remove_all(source / "gone");
  fs::remove_all(source / "used");
  ASSERT_EQ(write({{"changed.c", "2"}}), "");
  EXPECT_EQ(
      snapshot(),
      (FileContents{
          {"same.c", "1"}, {"changed.c", "2"}, {"changed.o", "object"}, {"used/result", "mine"}}));
  EXPECT_FALSE(fs::exists(output / "gone"));
  EXPECT_TRUE(fs::last_write_time(output / "same.c") == before);
  EXPECT_TRUE(fs::last_write_time(output / "changed.c") >
              fs::last_write_time(output / "changed.o"));
}

TEST_F(WriteTree, RefusesToLoseAnEditOrAForeignFile) {
  put("a.c", "1");
  put("b.c", "1");
  ASSERT_EQ(write(), "");
  put(output / "a.c", "edited");
  put(output / "b.c", "edited");
  put(output / "c.c", "mine");
  fs::remove(source / "b.c");
  put("c.c", "new");
  FileContents before = snapshot();
  EXPECT_THAT(write(), testing::AllOf(HasSubstr("out/a.c: changed since the last migration"),
                                      HasSubstr("out/b.c: changed since the last migration"),
                                      HasSubstr("out/c.c: not written by hpc-migrate")));
  EXPECT_EQ(snapshot(), before);
}

TEST_F(WriteTree, RefusesFoldersThatAreNotOurs) {
  put(output / "thesis.tex");
  fs::create_directory_symlink(source, folder / "alias");
  EXPECT_THAT(check(source / "."), HasSubstr("the output folder is the source"));
  EXPECT_THAT(check(folder / "alias/"), HasSubstr("the output folder is the source"));
  EXPECT_THAT(check(folder), HasSubstr("holds the source"));
  EXPECT_THAT(check(output / "thesis.tex"), HasSubstr("is not a folder"));
  EXPECT_THAT(check(output), HasSubstr("did not write, such as 'thesis.tex'"));
  EXPECT_EQ(write(), check(output));
  EXPECT_EQ(check(source / "build/out"), "");
  put(output / ".hpcm-manifest", "something else");
  EXPECT_THAT(write(), HasSubstr(".hpcm-manifest: not a manifest"));
}

TEST_F(WriteTree, LinksKeepTheirMeaning) {
  put("sub/a.c");
  put("../data");
  fs::create_symlink("sub/a.c", source / "relative");
  fs::create_symlink(source / "sub/a.c", source / "absolute");
  fs::create_symlink("../data", source / "outside");
  fs::create_symlink("loop", source / "loop");
  output = folder / "far/out";
  ASSERT_EQ(write(), "");
  ASSERT_EQ(write(), "");
  EXPECT_EQ(fs::read_symlink(output / "relative"), "sub/a.c");
  EXPECT_EQ(fs::read_symlink(output / "absolute"), "sub/a.c");
  EXPECT_EQ(fs::read_symlink(output / "outside"), folder / "data");
  EXPECT_EQ(fs::read_symlink(output / "loop"), "loop");
}

TEST_F(WriteTree, NeverWritesThroughALink) {
  put("../elsewhere/a.c", "precious");
  put("sub/a.c");
  fs::create_symlink(folder / "elsewhere", source / "folder");
  fs::create_symlink(folder / "elsewhere/a.c", source / "file.c");
  EXPECT_THAT(write({{"folder/a.c", "x"}}), HasSubstr("folder is a link"));
  EXPECT_THAT(write({{"../elsewhere/a.c", "x"}}), HasSubstr("not a path inside"));
  EXPECT_EQ(write({{"file.c", "x"}}), "");
  fs::remove_all(output / "sub");
  fs::create_symlink(folder / "elsewhere", output / "sub");
  EXPECT_THAT(write(), HasSubstr("out/sub: changed"));
  EXPECT_EQ(get(folder / "elsewhere/a.c"), "precious");
}

TEST_F(WriteTree, AFullDiskOrAKillLeavesTheOutputAsItWas) {
  put("a.c", "1");
  ASSERT_EQ(write(), "");
  EXPECT_EXIT(writeWithoutSpace(SIG_IGN), testing::ExitedWithCode(0), "");
  EXPECT_EXIT(writeWithoutSpace([](int) { raise(SIGKILL); }), testing::KilledBySignal(SIGKILL), "");
  EXPECT_EQ(snapshot(), (FileContents{{"a.c", "1"}}));
  ASSERT_EQ(write({{"a.c", "2"}}), "");
  EXPECT_EQ(snapshot(), (FileContents{{"a.c", "2"}}));
  EXPECT_EQ(std::ranges::distance(fs::directory_iterator(folder)), 2);
}

TEST_F(WriteTree, TheManifestHoldsAnyName) {
  for (int round = 0; round < 30; ++round) {
    FileContents contents;
    for (int i = 0; i < 8; ++i)
      contents["f" + randomText({" ", "\n", "\r", "\\", "41", "\"", "\xE9", "é"}, 5)] =
          std::to_string(round);
    ASSERT_EQ(write(contents), "");
    ASSERT_EQ(snapshot(), contents);
  }
}

} // namespace
} // namespace hpcm
