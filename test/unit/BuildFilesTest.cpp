#include "TreeTest.h"

namespace hpcm {
namespace {

class BuildFiles : public TreeTest {
protected:
  BuildFiles() { put("main.c", "#include <mpi.h>\n"); }

  FileContents convertAll() { return valueOf(convertBuildFiles(scan(), diagnostics)); }

  std::string convertOnce(const std::string &makefile) {
    put("Makefile", makefile);
    return convertAll().try_emplace("Makefile", makefile).first->second;
  }

  /// Also checks that the result needs no more conversion.
  std::string convert(const std::string &makefile) {
    std::string converted = convertOnce(makefile);
    EXPECT_EQ(convertOnce(converted), converted) << makefile;
    return converted;
  }

  void expectUnchanged(const std::string &makefile) { EXPECT_EQ(convert(makefile), makefile); }
};

TEST_F(BuildFiles, RenamesNamesInDefinitions) {
  EXPECT_EQ(convert("F = -DT=MPI_INT -D'W=(MPI_COMM_WORLD)' -DcudaFree=drop -DMPI_REAL_TYPE\n"
                    "G = -DV=$(CUDA_VERSION) -DS=\\\"MPI_INT\\\" MPI_INT\n"),
            "F = -DT=HPCM_INT -D'W=(HPCM_COMM_WORLD)' -DhpcmFree=drop -DMPI_REAL_TYPE\n"
            "G = -DV=$(CUDA_VERSION) -DS=\\\"MPI_INT\\\" MPI_INT\n");
}

TEST_F(BuildFiles, KeepsNvccsRulesWhereItCompilesC) {
  EXPECT_EQ(convert("a.o: ; nvcc -c main.c\n"), "a.o: ; hpcm-c++ --nvcc -c main.c\n");
  EXPECT_EQ(convert("N = nvcc\n%.o: %.c\n\t@$(N) -c $<\n"),
            "N = hpcm-c++ --nvcc\n%.o: %.c\n\t@$(N) -c $<\n");
  EXPECT_EQ(convert("CC = nvcc\napp: main.o\n"), "CC = hpcm-c++ --nvcc\napp: main.o\n");
  EXPECT_EQ(convert("a.o: a.cu main.c\n\tnvcc -c a.cu\n"),
            "a.o: a.cu main.c\n\thpcm-c++ -c a.cu\n");
}

TEST_F(BuildFiles, ReplacesTheVendorsCommands) {
  EXPECT_EQ(convert("MPICC = mpicc.mpich # not mpicc\n"
                    "export B:=$(PREP) /opt/mpi/bin/mpig++ -DX\n"
                    "NVCC ?= $(CUDA_HOME)/bin/nvcc -ccbin=mpiCC\n"
                    "N2 = $(shell which nvcc)\n"
                    "N3 = $(if $(GPU),nvcc,mpic++)\n"
                    "a.o: CC = mpiicc\n"
                    "mpicc nvcc: ; @nvcc -ccbin g++ -x c++ a.cu\n"
                    "\t-cd d && N=1 mpiexec -n 2 ./mpicc; echo use mpicc\n"
                    "\t$(Q)mpicxx a.o\n"
                    "\t$(MAKE) nvcc CC=mpicc \"CXX = mpicxx\"\n"),
            "MPICC = hpcm-cc # not mpicc\n"
            "export B:=$(PREP) hpcm-c++ -DX\n"
            "NVCC ?= hpcm-c++ -ccbin=hpcm-c++\n"
            "N2 = $(shell which hpcm-c++)\n"
            "N3 = $(if $(GPU),hpcm-c++,hpcm-c++)\n"
            "a.o: CC = hpcm-cc\n"
            "mpicc nvcc: ; @hpcm-c++ -ccbin g++ -x c++ a.cu\n"
            "\t-cd d && N=1 hpcm-run -n 2 ./mpicc; echo use mpicc\n"
            "\t$(Q)hpcm-c++ a.o\n"
            "\t$(MAKE) nvcc CC=hpcm-cc \"CXX = hpcm-c++\"\n");
}

TEST_F(BuildFiles, KeepsAllOtherBytes) {
  EXPECT_EQ(convert("\xEF\xBB\xBF"
                    "CC\t=  mpicc\r\n# caf\xE9\r\nLIBS = -lm \\\r\n\t-lmpi\r\nX = 1"),
            "\xEF\xBB\xBF"
            "CC\t=  hpcm-cc\r\n# caf\xE9\r\nLIBS = -lm\r\nX = 1");
}

TEST_F(BuildFiles, RemovesTheVendorsLibrariesAndFolders) {
  EXPECT_EQ(
      convert("INC = /usr/local/cuda-11.2/include\n"
              "A = -I$(INC) -O2 -I ${MPI_HOME}/include -I. $(shell mpicc --showme:compile)\n"
              "B = -L$(CUDA_HOME)lib64 -lcudart\n"
              "C = a.o \\\n  -L/usr/lib/openmpi/lib -lmpi \\\n  -Xlinker -lcuda -lm # -lmpi\n"),
      "INC = /usr/local/cuda-11.2/include\nA = -O2 -I.\nB =\nC = a.o \\\n  -lm # -lmpi\n");
}

TEST_F(BuildFiles, KeepsWhatOnlyLooksLikeTheVendors) {
  expectUnchanged("CUDA_DIR = ../cuda\nTARGET = cc\nDIRS = gcc\nSERIAL = g++\n"
                  "A = -I$(CUDA_DIR) -Impi -I$(TOP)/cuda/include -I/usr/include/hdf5/openmpi\n"
                  "B = -I$(CUDA_HOME)/samples/common/inc -lmpi_stubs -lcublas -arch=sm_70\n"
                  "C = -I" +
                  source.string() +
                  "/cuda/include\n"
                  "$(TARGET): ; $(RM) $(TARGET) gcc\n");
}

TEST_F(BuildFiles, ReplacesPlainCompilersOnlyWhereTheApiIsUsed) {
  std::string makefile =
      "G = /usr/bin/g++-12\nLINK = $(G)\napp:\n\tgcc -c main.c\n\t$(LINK) main.o\n";
  put("tools/Makefile", makefile);
  put("tools/main.c", "int main;");
  EXPECT_FALSE(convertAll().contains("tools/Makefile"));
  EXPECT_EQ(convert(makefile),
            "G = hpcm-c++\nLINK = $(G)\napp:\n\thpcm-cc -c main.c\n\t$(LINK) main.o\n");
}

TEST_F(BuildFiles, OverridesTheDefaultsOfMake) {
  EXPECT_EQ(convert("# Title\r\n\r\napp: ; $(CXX) a.o\r\n"),
            "# Title\r\n\r\nCXX = hpcm-c++\r\napp: ; $(CXX) a.o\r\n");
  EXPECT_EQ(convert("O = main.o\napp: $(O)\n\tmpicc $^\n"),
            "CC = hpcm-cc\nO = main.o\napp: $(O)\n\thpcm-cc $^\n");
  EXPECT_EQ(convert("all: main\n"), "CC = hpcm-cc\nall: main\n");
  EXPECT_EQ(convert("CC ?= gcc\n"), "CC = hpcm-cc\n");
  expectUnchanged("app: main.o\n\thpcm-cc $^\n%.o: %.c\n\thpcm-cc -c $<\n");
}

TEST_F(BuildFiles, ConditionsHoldAsBefore) {
  EXPECT_EQ(convert("KIND = nvcc\nifeq ($(KIND),nvcc)\nCC = nvcc\nendif\n"),
            "KIND = nvcc\nifeq ($(KIND),nvcc)\nCC = hpcm-c++\nendif\n");
  EXPECT_EQ(convert("CC = mpicc\nifeq ($(CC),mpicc)\nelse ifeq ($(CC),icc)\nendif\n"),
            "CC = hpcm-cc\nifeq ($(CC),hpcm-cc)\nelse ifeq ($(CC),icc)\nendif\n");
  EXPECT_EQ(reported(), Strings{});
  convert("CXX = nvcc\nCXX = mpicxx\nifeq ($(CXX),nvcc)\nendif\n");
  EXPECT_EQ(reported(), Strings{"Makefile:3 compiler-test"});
}

TEST_F(BuildFiles, FollowsIncludesUnderAnyName) {
  put("Makefile", "include rules $(TOP)/sites/$(SITE).conf\ninclude ../common.mk\n");
  put("rules", "app: ; $(COMPILE) main.c\n");
  put("sites/home.conf", "COMPILE = gcc\n");
  put("notes", "CC = mpicc\n");
  EXPECT_EQ(convertAll(), (FileContents{{"sites/home.conf", "COMPILE = hpcm-cc\n"}}));
  EXPECT_EQ(reported(), Strings{"Makefile:2 makefile-outside-tree"});
}

TEST_F(BuildFiles, ReportsAnAbsolutePathToTheSource) {
  expectUnchanged("A = " + source.string() + "2\nB = -I" + source.string() + "/include\n");
  EXPECT_EQ(reported(), Strings{"Makefile:2 build-names-source"});
}

TEST_F(BuildFiles, AdvisesOnOtherBuildSystems) {
  put("configure.ac", "AC_INIT\n");
  put("plain/a.c", "int a;\n");
  put("plain/meson.build", "project('a', 'c')\n");
  EXPECT_EQ(convertAll(), FileContents{});
  EXPECT_EQ(reported(), Strings{"configure.ac:0 build-not-converted"});
}

TEST_F(BuildFiles, ReportsFortranThatCallsMpi) {
  put("a.F90", "program a\n  USE MPI\nend\n");
  put("b.f", "C     call mpi_init\n      x = 1 ! use mpi\n");
  convertAll();
  EXPECT_EQ(reported(), Strings{"a.F90:2 fortran-mpi"});
}

TEST_F(BuildFiles, AnyTextConvertsAndPlainTextStays) {
  Strings pieces = {"\n",       "\n\t",   " ",  " ",    "\\\n", "\r\n",  "=",       ":",
                    "#",        ";",      "$(", "${",   ")",    "}",     "\"",      "`",
                    "\\",       ",",      "A",  "$(A)", "A = ", "ifeq ", "define ", "endef",
                    "include ", "shell ", "-I", "@",    "\xE9"};
  for (int round = 0; round < 500; ++round)
    expectUnchanged(randomText(pieces, 30));
  pieces.insert(pieces.end(), {"mpicc", "nvcc", "gcc", "-lmpi", "$(CC)", "CC ?= ", "-ccbin "});
  for (int round = 0; round < 1000; ++round) {
    std::string text = randomText(pieces, 30);
    ASSERT_EQ(std::ranges::count(convertOnce(text), '#'), std::ranges::count(text, '#')) << text;
  }
}

TEST_F(BuildFiles, ConvertingTwiceChangesNothing) {
  Strings lines = {"CC = gcc\n",
                   "CXX ?= mpicxx\n",
                   "N = $(D)/nvcc\n",
                   "L = -lmpi \\\n -lm -lcuda\n",
                   "ifeq ($(CC),gcc)\nendif\n",
                   "a: main.o\n",
                   "b:\n\t$(N) -L/opt/cuda/lib $(L)\n",
                   "c: ; $(CC) main.c\n",
                   "# mpicc\n",
                   "CC = $(N)\n",
                   "d: ; $(X) a\nX = g++\n"};
  for (int round = 0; round < 300; ++round)
    ASSERT_THAT(convert(randomText(lines, 6)),
                testing::Not(testing::ContainsRegex("(^|[^-])nvcc|-lmpi|mpicxx")));
}

} // namespace
} // namespace hpcm
