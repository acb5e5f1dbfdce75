#include "TreeTest.h"

namespace hpcm {
namespace {

constexpr const char *compilers = "find_package(hpcm REQUIRED COMPONENTS Compilers)\n";

class CMakeFiles : public TreeTest {
protected:
  CMakeFiles() { put("main.c", "#include <mpi.h>\n"); }

  std::string convertOnce(const std::string &text, const std::string &path) {
    put(path, text);
    return valueOf(convertBuildFiles(scan(), diagnostics)).try_emplace(path, text).first->second;
  }

  /// Also checks that the result needs no more conversion.
  std::string convert(const std::string &text, const std::string &path = "CMakeLists.txt") {
    std::string converted = convertOnce(text, path);
    EXPECT_EQ(convertOnce(converted, path), converted) << text;
    return converted;
  }

  std::string convertFragment(const std::string &text) { return convert(text, "site.cmake"); }
};

TEST_F(CMakeFiles, BringsInThePackageBeforeTheLanguages) {
  EXPECT_EQ(
      convert("cmake_minimum_required(VERSION 3.1)\nproject(a C)\nfind_package(MPI 2 QUIET)\n"),
      "cmake_minimum_required(VERSION 3.1)\n" + std::string(compilers) +
          "project(a C)\nfind_package(hpcm REQUIRED COMPONENTS MPI)\n");
  EXPECT_EQ(convert("# \xE9\r\n  PROJECT(a)\r\nINCLUDE(FindCUDA)\r\n"),
            "# \xE9\r\n  FIND_PACKAGE(hpcm REQUIRED COMPONENTS Compilers)\r\n  PROJECT(a)\r\n"
            "FIND_PACKAGE(hpcm REQUIRED COMPONENTS CUDA)\r\n");
  EXPECT_EQ(convert("add_executable(a main.c)\n"),
            std::string(compilers) + "add_executable(a main.c)\n");
}

TEST_F(CMakeFiles, LeavesOtherProjectsCommentsAndStrings) {
  put("plain/a.c");
  EXPECT_EQ(convert("project(b C)\n", "plain/CMakeLists.txt"), "project(b C)\n");
  std::string text = "# find_package(MPI)\n#[[\nfind_package(CUDA)\n]]\n"
                     "message(\"find_package(MPI) MPI_INT\" [=[ ) find_package(MPI) ]=])\n"
                     "find_package(MPIFFT)\nset(MPI_ROOT a)\nset(B ${MPI_ROOT} MPI_Send.c)\n";
  EXPECT_EQ(convertFragment(text), text);
}

TEST_F(CMakeFiles, ReplacesToolsPathsAndValues) {
  EXPECT_EQ(convertFragment("add_test(a mpirun -np 2 a)\ninclude_directories(/opt/cuda/include b)\n"
                            "link_directories(/opt/openmpi/lib)\n"
                            "target_link_libraries(a /opt/openmpi/lib/libmpi.so m)\n"
                            "add_definitions(-DT=MPI_INT)\n"),
            "add_test(a hpcm-run -np 2 a)\ninclude_directories( b)\n"
            "target_link_libraries(a -lmpi m)\nadd_definitions(-DT=HPCM_INT)\n");
}

TEST_F(CMakeFiles, ReportsAnAbsolutePathToTheSource) {
  convertFragment("\ninclude_directories(" + source.string() + "/include)\n");
  EXPECT_EQ(reported(), Strings{"site.cmake:2 build-names-source"});
}

TEST_F(CMakeFiles, AnyTextConvertsAndPlainTextStays) {
  Strings pieces = {"\n", "\r\n", " ",  "(", ")",  ")\n", "\"",   "\\",  "#",    "[[",
                    "]]", "[=[",  "${", "}", "$<", "A",   "set(", "if(", "\xE9", ";"};
  for (int round = 0; round < 500; ++round) {
    std::string text = randomText(pieces, 30);
    ASSERT_EQ(convertFragment(text), text);
  }
  pieces.insert(pieces.end(),
                {"find_package(", "MPI", "CUDA", "project(", "include(", "FindMPI", "MPI_INT",
                 "mpicc", "COMMAND ", "link_directories(", "/opt/cuda/lib"});
  for (int round = 0; round < 1000; ++round) {
    std::string text = randomText(pieces, 30);
    std::string converted = convertOnce(text, "CMakeLists.txt");
    ASSERT_EQ(convertOnce(converted, "CMakeLists.txt"), converted) << text;
  }
}

} // namespace
} // namespace hpcm
