#include "TreeTest.h"

#include <nlohmann/json.hpp>

#include <linux/landlock.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace hpcm {
namespace {

class CompileCommands : public TreeTest {
protected:
  /// Each as `file language flags`, with `~` for the source folder.
  Strings find(const std::string &database = "", const Strings &extraFlags = {}) {
    commands = valueOf(findCompileCommands(scan(), {database, extraFlags}, diagnostics));
    Strings lines;
    for (const CompileCommand &command : commands) {
      std::string line = fs::path(command.file).lexically_relative(source);
      line += Strings{" c", " c++", " cuda"}[static_cast<int>(command.language)];
      for (const std::string &flag : command.flags)
        line += " " + flag;
      for (size_t at = 0; (at = line.find(source)) != std::string::npos;)
        line.replace(at, source.native().size(), "~");
      lines.push_back(line);
    }
    return lines;
  }

  std::string failure(const fs::path &database) {
    return errorOf(findCompileCommands(scan(), {database}, diagnostics));
  }

  std::vector<CompileCommand> commands;
};

TEST_F(CompileCommands, ReadsBothFormsOfADatabase) {
  for (const char *path : {"a b.c", "k.cpp", "caf\xE9.cpp", "../site/mpi.h"})
    put(path);
  put("../build/flags.rsp", "-I../src/inc");
  put("../build/compile_commands.json",
      "\xEF\xBB\xBF"
      R"([
    {"directory": "../src", "file": "a b.c", "command": "ccache mpicc -O2 -DA=1,2 -I../site -c 'a b.c'"},
    {"directory": "../src", "file": "a b.c", "command": "mpicxx -std=c99 -c \"a b.c\""},
    {"directory": ".", "file": "../src/k.cpp", "arguments": ["/cuda/bin/nvcc", "--options-file",
      "flags.rsp", "-isystem=/opt/cuda/include", "-Xcompiler=-Wall,-fopenmp", "--std", "c++14",
      "--generate-code=arch=compute_70,code=[sm_70]", "-x", "cu", "-c", "../src/k.cpp"]},
    {"directory": "/gone", "file": "old.c", "command": "cc @gone old.c"},)"
      "{\"directory\": \"../src\", \"file\": \"caf\xE9.cpp\", \"command\": \"nvcc caf\xE9.cpp\"}]");
  EXPECT_EQ(find(folder / "build", {"-DX"}),
            (Strings{"a b.c c -DA=1,2 -DX", "a b.c c++ -DX", "caf\xE9.cpp c++ -DX",
                     "k.cpp cuda -I~/inc -fopenmp -std=c++14 -DX"}));
}

TEST_F(CompileCommands, ReadsTheLinesOfCraysWrappers) {
  put("a.c");
  put("b.C");
  put("compile_commands.json", R"([
    {"directory": ".", "file": "a.c", "command": "/opt/cray/pe/craype/2.7/bin/cc -hlist=a -DA -c a.c"},
    {"directory": ".", "file": "b.C", "command": "CC -target-accel=nvidia80 -dynamic -DB -c b.C"}])");
  EXPECT_EQ(find(), (Strings{"a.c c -DA", "b.C c++ -DB"}));
}

TEST_F(CompileCommands, AnyLineAndOptionsFileIsReadOrNamed) {
  put("a.c");
  Strings pieces = {" ",  " ",  " a.c ", "'",    "\"",         "\\",       "\r\n",    "-I",
                    "-D", "-x", "cu",    "=",    ",",          "-std=",    "\xE9",    "@more",
                    "-o", "-",  "-optf", "more", "-Xcompiler", "-include", "-isystem"};
  for (int round = 0; round < 1000; ++round) {
    put("more", randomText(pieces, 12));
    std::string line = randomText({"nvcc ", "ccache ", "mpicc "}, 2) + randomText(pieces, 12);
    nlohmann::json entry = {{"directory", "."}, {"file", "a.c"}, {"command", line}};
    put("compile_commands.json",
        "[" + entry.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "]");
    auto found = findCompileCommands(scan(), {}, diagnostics);
    if (found)
      ASSERT_EQ(found->at(0).file, source / "a.c") << line;
    else
      ASSERT_THAT(errorOf(std::move(found)), HasSubstr("compile_commands.json")) << line;
  }
}

TEST_F(CompileCommands, NamesABadDatabase) {
  put("a.c");
  EXPECT_THAT(failure(folder), HasSubstr("compile_commands.json: cannot read"));
  for (const char *text : {"[{", "{}", "[1]", R"([{"directory": 1}])"}) {
    put("../compile_commands.json", text);
    EXPECT_THAT(failure(folder), HasSubstr("compile_commands.json: not a compilation database"));
  }
  put("compile_commands.json", "[]");
  EXPECT_THAT(failure(source), HasSubstr("compiles no file"));
  EXPECT_EQ(find(), Strings{"a.c c"});
  EXPECT_EQ(reported(), Strings{"compile_commands.json:0 stale-database"});
}

TEST_F(CompileCommands, RecordsARecursiveBuildWithoutTouchingIt) {
  for (const char *path : {"main.cpp", "unused.c", "lib/x.cu", "lib/y.cu", "serial/mpi.h"})
    put(path);
  put("Makefile",
      "CXX = /no/such/bin/mpicxx\n"
      "app: main.o\n\t$(MAKE) -C lib\n\ttouch ../stray " +
          source.string() +
          "/stray\n"
          "CXXFLAGS = -DV=$(HPCM_TEST_VARIANT) -I/usr/local/cuda/include -I$(CURDIR)/lib\n");
  put("lib/Makefile",
      "all:\n\tfor f in *.cu; do $(CUDA)/bin/nvcc -DA,B -arch=sm_35 -c $$f; done\n");
  setenv("HPCM_TEST_VARIANT", "2", 1);
  setenv("MAKEFLAGS", "n", 1);
  EXPECT_EQ(find(), (Strings{"lib/x.cu cuda -DA -DB", "lib/y.cu cuda -DA -DB",
                             "main.cpp c++ -DV=2 -I~/lib"}));
  unsetenv("MAKEFLAGS");
  EXPECT_EQ(commands[0].directory, source / "lib");
  for (const char *path : {"stray", "../stray", "main.o"})
    EXPECT_FALSE(fs::exists(source / path)) << path;
  EXPECT_EQ(reported(), Strings{});
}

TEST_F(CompileCommands, TheBuildCannotWriteOutsideItsCopy) {
  if (syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION) < 0)
    GTEST_SKIP() << "the kernel has no Landlock";
  put("a.c");
  put("../installed", "precious");
  put("Makefile", "all: ; mpicc -DA -c a.c; cp a.o " + (folder / "installed").string() + "\n");
  EXPECT_EQ(find(), Strings{"a.c c -DA"});
  EXPECT_EQ(get(folder / "installed"), "precious");
}

TEST_F(CompileCommands, KeepsGeneratedHeadersAsLongAsTheCommands) {
  put("a.c");
  put("Makefile", "a.o:\n\techo '#define N 3' > config.h\n\tmpicc -c a.c\n");
  ASSERT_EQ(find().size(), 1U);
  ASSERT_GE(commands[0].flags.size(), 2U);
  fs::path header = fs::path(commands[0].flags[1]) / "config.h";
  EXPECT_EQ(get(header), "#define N 3\n");
  commands.clear();
  EXPECT_FALSE(fs::exists(header));
}

TEST_F(CompileCommands, TracesCopiesAndReportsWhatItCannotReach) {
  put("a.c", "int a;");
  put("../far.c", "#include <mpi.h>\n");
  put("Makefile", "all:\n\tmkdir obj; cp a.c obj; cd obj; mpicc -DA -c a.c\n"
                  "\techo '#include <mpi.h>' > made.c; mpicc -c made.c ../far.c\n\tmpicc -o\n");
  EXPECT_EQ(find(), Strings{"a.c c -DA"});
  EXPECT_TRUE(fs::exists(commands[0].directory));
  EXPECT_EQ(reported(),
            (Strings{(folder / "far.c:0 source-outside-tree!").string(),
                     "Makefile:0 build-not-understood", "Makefile:0 generated-source!"}));
}

TEST_F(CompileCommands, RunsMakefilesOfSubfoldersAndGuessesWhereOneFails) {
  put("one/a.c");
  put("one/Makefile", "all: ; mpicc -DONE -c a.c\n");
  put("two/b.c");
  put("two/Makefile", "$(error set SITE)\n");
  EXPECT_EQ(find(), (Strings{"one/a.c c -DONE", "two/b.c c"}));
  EXPECT_EQ(reported(), Strings{"two/Makefile:0 flags-guessed"});
  EXPECT_THAT(diagnostics.all()[0].message, HasSubstr("set SITE"));
}

TEST_F(CompileCommands, UsesAVariantWhereThereIsNoMakefile) {
  put("a.c");
  put("Makefile.gnu", "a.o: Makefile\n\tmpicc -DGNU -c a.c\n");
  EXPECT_EQ(find(), Strings{"a.c c -DGNU"});
}

TEST_F(CompileCommands, BuildsASiteWhenTheFirstTargetPrintsHelp) {
  put("a.c");
  put("Makefile", "help: ; echo choose\ncray gnu: ; $(MAKE) -f Makefile.$@\n");
  put("Makefile.cray", "a.o: ; cc -DCRAY -c a.c\n");
  put("Makefile.gnu", "a.o: ; mpicc -DGNU -c a.c\n");
  EXPECT_EQ(find(), Strings{"a.c c -DGNU"});
}

TEST_F(CompileCommands, GuessesFromEndingsAndIncludes) {
  put("src/a.c", "#include \"mpi.h\"\n#include <lib/b.h>\n#include <stdio.h>\n");
  put("include/lib/b.h", "#include \"c.h\"\n");
  put("k.cpp", "#include \"part.cu\"\n__global__ void k() {}\n");
  for (const char *path : {"other/c.h", "serial/mpi.h", "compat/stdio.h", "part.cu"})
    put(path);
  EXPECT_EQ(find("", {"-std=c++11"}),
            (Strings{"k.cpp cuda -std=c++11", "src/a.c c -I ~/include -iquote ~/other"}));
}

} // namespace
} // namespace hpcm
