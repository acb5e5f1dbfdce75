"""Builds and installs the runtime by itself with g++, and runs a program with the installation."""

import shutil
import sys
import tempfile
from pathlib import Path

from commands import run

PROGRAM = """#include <hpcm/mpi.h>
#include <stdio.h>
int main(int argc, char **argv) {
  int rank, sum;
  HPCM_Init(&argc, &argv);
  HPCM_Comm_rank(HPCM_COMM_WORLD, &rank);
  HPCM_Reduce(&rank, &sum, 1, HPCM_INT, HPCM_SUM, 0, HPCM_COMM_WORLD);
  if (rank == 0)
    printf("%d\\n", sum);
  return HPCM_Finalize();
}
"""


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        build, prefix = Path(scratch, "build"), Path(scratch, "prefix")
        # The build type "None" does not optimize, which keeps the test short.
        settings = ["CMAKE_C_COMPILER=gcc", "CMAKE_CXX_COMPILER=g++", "CMAKE_BUILD_TYPE=None"]
        options = [f"-D{setting}" for setting in [*settings, "HPCM_TESTS=OFF"]]
        run("cmake", "-S", sys.argv[1], "-B", build, "-G", "Ninja", *options)
        assert "LLVM" not in (build / "CMakeCache.txt").read_text(), "the runtime looked for LLVM"
        run("cmake", "--build", build, "-j", "2")
        run("cmake", "--install", build, "--prefix", prefix)
        shutil.rmtree(build)

        source, program = Path(scratch, "sum.c"), Path(scratch, "sum")
        source.write_text(PROGRAM)
        run(prefix / "bin/hpcm-cc", source, "-o", program)
        assert run(prefix / "bin/hpcm-run", "-n", "3", program).stdout == "3\n"


if __name__ == "__main__":
    main()
