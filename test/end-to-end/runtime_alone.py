"""Builds the runtime by itself with g++, through FetchContent, then installs and uses it."""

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
PROJECT = """cmake_minimum_required(VERSION 3.25)
project(sum C)
include(FetchContent)
FetchContent_Declare(hpcm GIT_REPOSITORY file://${CMAKE_SOURCE_DIR}/origin GIT_TAG main
                     SOURCE_SUBDIR runtime)
FetchContent_MakeAvailable(hpcm)
add_executable(sum sum.c)
target_link_libraries(sum hpcm::runtime)
"""


def publish(checkout: Path, origin: Path) -> None:
    """Makes a repository of the files as they are now, committed or not."""
    for folder in ("api", "runtime", "tools"):
        shutil.copytree(checkout / folder, origin / folder)
    author = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    for command in ("init --initial-branch=main", "add .", "commit --no-gpg-sign -m copy"):
        run("git", *author, *command.split(), folder=origin)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        build, prefix, source = scratch / "build", scratch / "prefix", scratch / "sum.c"
        publish(Path(sys.argv[1]), scratch / "origin")
        source.write_text(PROGRAM)
        (scratch / "CMakeLists.txt").write_text(PROJECT)
        # The build type "None" does not optimize, which keeps the test short.
        settings = ["CMAKE_C_COMPILER=gcc", "CMAKE_CXX_COMPILER=g++", "CMAKE_BUILD_TYPE=None"]
        # As on a host with no GPU toolkit and no PMIx, which no other test builds for.
        settings += ["HPCM_CUDA=OFF", "HPCM_HIP=OFF", "HPCM_PMIX=OFF"]
        run("cmake", "-S", scratch, "-B", build, "-G", "Ninja", *(f"-D{each}" for each in settings))
        assert "LLVM" not in (build / "CMakeCache.txt").read_text(), "the runtime looked for LLVM"
        run("cmake", "--build", build, "-j", "2", seconds=800)
        run("cmake", "--install", build, "--prefix", prefix)
        assert run(prefix / "bin/hpcm-run", "-n", "3", build / "sum").stdout == "3\n"
        refusal = run(build / "sum", status=1, settings={"PMIX_NAMESPACE": "job"}).stderr
        assert "built without PMIx" in refusal, refusal
        shutil.rmtree(build)

        run(prefix / "bin/hpcm-cc", source, "-o", scratch / "sum")
        assert run(prefix / "bin/hpcm-run", "-n", "3", scratch / "sum").stdout == "3\n"


if __name__ == "__main__":
    main()
