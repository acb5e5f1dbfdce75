"""Builds that are left as they are, and get the wrappers as their compilers."""

import unittest

from commands import ScratchTest, run

CONFIGURE = """AC_INIT([ranks], [1])
AM_INIT_AUTOMAKE([foreign])
AC_CONFIG_HEADERS([config.h])
AC_PROG_CC
AC_CHECK_HEADER([mpi.h], [], [AC_MSG_ERROR([no mpi.h])])
AC_SEARCH_LIBS([MPI_Init], [mpi mpich], [], [AC_MSG_ERROR([no MPI])])
AC_CHECK_LIB([cudart], [cudaMalloc])
AC_CHECK_FUNCS([MPI_Ibarrier MPI_Comm_spawn])
AC_CHECK_SIZEOF([MPI_Offset], [], [#include <mpi.h>])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
"""
MAIN = """#include "config.h"
#include <mpi.h>
#include <stdio.h>
#if !defined HAVE_MPI_IBARRIER || !defined HAVE_LIBCUDART || defined HAVE_MPI_COMM_SPAWN
#error "a probe gave the wrong answer"
#endif
int main(int argc, char **argv) {
  int size;
  MPI_Init(&argc, &argv);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  printf("%d %d\\n", size, SIZEOF_MPI_OFFSET);
  return MPI_Finalize();
}
"""


class OtherBuildsTest(ScratchTest):
    def test_autotools(self) -> None:
        self.put("src/configure.ac", CONFIGURE)
        self.put("src/Makefile.am", "bin_PROGRAMS = app\napp_SOURCES = main.c\n")
        self.put("src/main.c", MAIN)
        self.output_of("autoreconf", "--install", "src")
        self.assertIn("[build-not-converted]", self.migrate("src", "-o", "out"))
        run("./configure", "CC=hpcm-cc", folder=self.folder / "out")
        self.output_of("make", "-C", "out")
        self.assertEqual(self.output_of("hpcm-run", "-n", "2", "out/app"), "2 8\n2 8\n")

    def test_cmake_options_choose_what_is_parsed(self) -> None:
        self.put("src/main.c", MAIN)
        self.put("src/config.h", "#define HAVE_MPI_IBARRIER\n#define HAVE_LIBCUDART\n")
        # It asks for no version of CMake, which the package must not turn into an error.
        self.put(
            "src/CMakeLists.txt",
            'project(a C)\nif(NOT SIZE)\n  message(FATAL_ERROR "set SIZE")\nendif()\n'
            "add_definitions(-DSIZEOF_MPI_OFFSET=${SIZE})\n"
            "add_executable(app main.c)\n",
        )
        self.assertRegex(self.migrate("src", "-o", "out", status=1), r"set SIZE.*\[flags-guessed]")
        self.assertEqual(self.migrate("src", "-o", "out", "--build-option=-DSIZE=8"), "")


if __name__ == "__main__":
    unittest.main()
