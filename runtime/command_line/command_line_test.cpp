#include "command_line/command_line.h"

#include <gtest/gtest.h>

#include <fstream>
#include <random>
#include <unistd.h>

namespace hpcm::command_line {
namespace {

using Words = std::vector<std::string>;
using Kind = LinkItem::Kind;

CommandLine parseText(std::string_view text, Syntax syntax = Syntax::Detect) {
  return parse(splitWords(text), syntax);
}

Words preprocessorOf(std::string_view text) {
  return toArguments(parseText(text).preprocessorFlags);
}

TEST(CommandLine, SortsTheArgumentsOfGcc) {
  CommandLine line = parseText("-O2 -std=c99 -D N=4 -Iinc -isystem /s -MMD -MF a.d -c a.c -oa.o "
                               "-Werror -fopenmp --param x=1 -O -time");
  EXPECT_EQ(line.syntax, Syntax::Gcc);
  EXPECT_EQ(line.mode, Mode::Compile);
  EXPECT_EQ(line.inputs, (std::vector<Input>{{"a.c", Language::C, ""}}));
  EXPECT_EQ(line.output, "a.o");
  EXPECT_EQ(line.standard, "c99");
  EXPECT_EQ(toArguments(line.preprocessorFlags), (Words{"-DN=4", "-Iinc", "-isystem", "/s"}));
  EXPECT_EQ(line.dependencyFlags, (Words{"-MMD", "-MF", "a.d"}));
  EXPECT_EQ(line.hostFlags, (Words{"-O2", "-Werror", "-fopenmp", "--param=x=1", "-O", "-time"}));
}

TEST(CommandLine, TranslatesTheOptionsOfOtherCompilers) {
  const char *text = "-o a.o -openmp -fast -O1 -xHost -xAVX -fp-model precise -opt-report3 -c a.c "
                     "-Minfo=all -MMD -acc";
  const CommandLine line = parseText(text);
  EXPECT_EQ(line.output, "a.o");
  EXPECT_EQ(line.inputs, (std::vector<Input>{{"a.c", Language::C, ""}}));
  EXPECT_EQ(line.linkItems.size(), 1U);
  EXPECT_EQ(line.dependencyFlags, Words{"-MMD"});
  EXPECT_EQ(line.hostFlags, (Words{"-fopenmp", "-O3", "-O1", "-march=native", "-acc"}));
  EXPECT_EQ(line.droppedFlags, (Words{"-xAVX", "-fp-model precise", "-opt-report3", "-Minfo=all"}));
  EXPECT_EQ(parse(splitWords(text), Syntax::Detect, {}, Foreign::Keep).hostFlags,
            splitWords("-openmp -fast -O1 -xHost -xAVX -fp-model precise -opt-report3 -Minfo=all "
                       "-acc"));
  EXPECT_THROW(parseText("a.c -fp-model"), UsageError);
}

TEST(CommandLine, TellsTheOptionsOfOtherCompilersFromNvccs) {
  const CommandLine line = parseText("-opt-info inline -Xcompiler -qopenmp,-fp-model -Xcompiler "
                                     "strict -Xcompiler -opt-prefetch k.cu");
  EXPECT_EQ(line.deviceFlags, Words{"--optimization-info=inline"});
  EXPECT_EQ(line.hostFlags, Words{"-fopenmp"});
  EXPECT_EQ(line.droppedFlags, (Words{"-fp-model strict", "-opt-prefetch"}));
}

TEST(CommandLine, ReadsEverySpellingOfNvccAlike) {
  CommandLine line =
      parseText("-dc -O3 -std=c++14 -DA -DB=2 -Ix -Iy -arch=sm_70 -lineinfo -ftz=true "
                "-Xptxas -v -ccbin g++ -Xcompiler -Wall,-fPIC -m64 k.cu -o k.o");
  EXPECT_EQ(line,
            parseText("--compile --relocatable-device-code true --optimize 3 --std c++14 "
                      "--define-macro A,B=2 --include-path=x,y --gpu-architecture sm_70 "
                      "--generate-line-info --ftz true --ptxas-options=-v --compiler-bindir=g++ "
                      "--compiler-options '-Wall -fPIC' --machine 64 k.cu --output-file k.o"));
  EXPECT_TRUE(line.relocatableDeviceCode);
  EXPECT_EQ(line.hostCompiler, "g++");
  EXPECT_EQ(line.hostFlags, (Words{"-O3", "-Wall", "-fPIC", "-m64"}));
  EXPECT_EQ(line.deviceFlags, (Words{"--generate-line-info", "--ftz=true", "--ptxas-options=-v"}));
  EXPECT_EQ(line.deviceTargets, Words{"--gpu-architecture=sm_70"});
}

TEST(CommandLine, SplitsListsOnlyForNvcc) {
  EXPECT_EQ(preprocessorOf("-DT=int,B a.cpp"), Words{"-DT=int,B"});
  EXPECT_EQ(preprocessorOf("-DT=int,B a.cu"), (Words{"-DT=int", "-DB"}));
  EXPECT_EQ(preprocessorOf(R"('-DP=1\,2' '-DS="a,b"' '-DF(a,b)=a' -DQ=1,2 a.cu)"),
            (Words{"-DP=1,2", "-DS=\"a,b\"", "-DF(a,b)=a", "-DQ=1,2"}));
  EXPECT_EQ(preprocessorOf("-isystem=/a,/b -Xcompiler -include -Xcompiler p.h,-DX a.cu"),
            (Words{"-isystem", "/a", "-isystem", "/b", "-include", "p.h", "-DX"}));
}

TEST(CommandLine, TellsApartNamesThatBothCompilersHave) {
  EXPECT_EQ(parseText("-Werror all-warnings").deviceFlags, Words{"--Werror=all-warnings"});
  EXPECT_EQ(parseText("-Werror=vla -Werror a.cu").hostFlags, (Words{"-Werror=vla", "-Werror"}));
  EXPECT_EQ(parseText("-t4 -t 2").deviceFlags, (Words{"--threads=4", "--threads=2"}));
  EXPECT_EQ(parseText("-lib a.o").mode, Mode::Archive);
  EXPECT_EQ(parseText("-lib", Syntax::Gcc).linkItems,
            (std::vector<LinkItem>{{Kind::Library, "ib"}}));
}

TEST(CommandLine, KeepsTheOrderOfLinkItems) {
  EXPECT_EQ(parseText("a.o -L/l -lm,dl b.cu -Xlinker -rpath,/l -Wl,-z,now c.a -shared").linkItems,
            (std::vector<LinkItem>{{Kind::File, "a.o"},
                                   {Kind::LibraryFolder, "/l"},
                                   {Kind::Library, "m"},
                                   {Kind::Library, "dl"},
                                   {Kind::Source, "b.cu"},
                                   {Kind::Flag, "-Wl,-rpath"},
                                   {Kind::Flag, "-Wl,/l"},
                                   {Kind::Flag, "-Wl,-z,now"},
                                   {Kind::File, "c.a"},
                                   {Kind::Flag, "-shared"}}));
}

TEST(CommandLine, ForcesLanguagesAsEachCompilerDoes) {
  EXPECT_EQ(parseText("a.cpp -x cu b.o").inputs,
            (std::vector<Input>{{"a.cpp", Language::Cuda, "cu"}}));
  EXPECT_EQ(parseText("a.c -xc++ b.c -x none c.S").inputs,
            (std::vector<Input>{{"a.c", Language::C, ""},
                                {"b.c", Language::Cxx, "c++"},
                                {"c.S", Language::Other, ""}}));
}

TEST(CommandLine, StopsAtTheEarliestStage) {
  EXPECT_EQ(parseText("-E -c a.c").mode, Mode::Preprocess);
  EXPECT_EQ(parseText("-c -MM a.c").mode, Mode::ListDependencies);
  EXPECT_EQ(parseText("-dlink a.o").mode, Mode::DeviceLink);
  EXPECT_EQ(parseText("-ptx a.cu").mode, Mode::DeviceCode);
  EXPECT_EQ(parseText("--version").mode, Mode::Version);
}

TEST(CommandLine, ReadsOptionsFiles) {
  auto folder =
      std::filesystem::temp_directory_path() / ("hpcm-options-" + std::to_string(getpid()));
  std::filesystem::create_directory(folder);
  std::ofstream(folder / "outer") << "\xEF\xBB\xBF-I\"a b\"\r\n@inner\r\n";
  std::ofstream(folder / "inner") << "-DX";
  std::ofstream(folder / "loop") << "@loop";
  EXPECT_EQ(
      toArguments(parse({"--options-file", "outer"}, Syntax::Detect, folder).preprocessorFlags),
      (Words{"-Ia b", "-DX"}));
  EXPECT_THROW(parse({"@loop"}, Syntax::Gcc, folder), UsageError);
  EXPECT_THROW(parse({"@missing"}, Syntax::Gcc, folder), UsageError);
  std::filesystem::remove_all(folder);
}

TEST(CommandLine, RefusesMissingAndWrongValues) {
  for (const char *text : {"a.c -o", "-gencode", "-rdc=maybe", "-Xcompiler -include"})
    EXPECT_THROW(parseText(text), UsageError) << text;
}

TEST(CommandLine, QuotedWordsSurviveSplitting) {
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed): repeatable on purpose
  std::string_view alphabet = "ab -,=\"'\\$\t\xE9";
  for (int round = 0; round < 2000; ++round) {
    Words words(random() % 5);
    std::string text;
    for (std::string &word : words) {
      text += " ''";
      for (auto length = random() % 6; length > 0; --length) {
        word += alphabet[random() % alphabet.size()];
        text += {'\\', word.back()};
      }
    }
    ASSERT_EQ(splitWords(text), words) << text;
  }
}

TEST(CommandLine, AnyLineParsesOrIsAUsageError) {
  std::mt19937 random(2); // NOLINT(bugprone-random-generator-seed): repeatable on purpose
  Words pieces =
      splitWords("- -- = , ' ' ' ' ' ' -D -x cu a.cu b.c -Xcompiler -o -O 2 -l '\"' -rdc");
  for (int round = 0; round < 5000; ++round) {
    Words arguments(random() % 6);
    for (std::string &argument : arguments)
      for (auto count = random() % 3; count > 0; --count)
        argument += pieces[random() % pieces.size()];
    try {
      CommandLine line = parse(arguments);
      ASSERT_NE(line.syntax, Syntax::Detect);
      for (const LinkItem &item : line.linkItems) {
        if (item.kind == Kind::Source) {
          ASSERT_EQ(line.inputs.at(item.input).path, item.text);
        }
      }
    } catch (const UsageError &error) {
      ASSERT_NE(std::string_view(error.what()).find('\''), std::string_view::npos);
    }
  }
}

} // namespace
} // namespace hpcm::command_line
