"""Builds in which the MPI and CUDA source stays the master copy."""

import unittest

from commands import ScratchTest, snapshot

SOURCES = {
    "scale.h": "#include <mpi.h>\n#define SCALE 2\n#define SUM_TYPE MPI_INT\n",
    "main.c": """#include "scale.h"
#include <stdio.h>
int square(int value);
int main(int argc, char **argv) {
  int rank, sum;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int part = SCALE * square(rank + 1);
  MPI_Reduce(&part, &sum, 1, SUM_TYPE, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0) printf("%d\\n", sum);
  return MPI_Finalize();
}
""",
    "square.cu": """__managed__ int cell;
__global__ void multiply() { cell *= cell; }
extern "C" int square(int value) {
  cell = value;
  multiply<<<1,
             1>>>();
  cudaDeviceSynchronize();
  return cell;
}
""",
}
# A project for a machine with neither MPI nor CUDA.
PLAIN_PROJECT = """cmake_minimum_required(VERSION 3.21)
project(squares C CXX)
find_package(hpcm REQUIRED)
add_library(square square.cu)
add_executable(app main.c)
target_link_libraries(app square)
hpcm_migrate(app)
"""
# The project as its owner had it, with two lines added.
LEGACY_PROJECT = """cmake_minimum_required(VERSION 3.21)
find_package(hpcm REQUIRED COMPONENTS Compilers)
project(squares C CXX CUDA)
find_package(MPI REQUIRED)
add_executable(app main.c square.cu)
target_link_libraries(app MPI::MPI_C)
hpcm_migrate(app)
"""
MAKEFILE = """app: main.o square.o
\tmpicxx $^ -lcudart -o $@
main.o: main.c scale.h
\tmpicc -g -c main.c
square.o: square.cu
\tnvcc -g -c square.cu

.PHONY: portable
portable:
\thpc-migrate . -o migrated --pre-build && $(MAKE) -C migrated
"""


class PreBuildTest(ScratchTest):
    def setUp(self) -> None:
        super().setUp()
        for name, text in SOURCES.items():
            self.put(f"my src/{name}", text)

    def check(self, built: str, *build: str) -> None:
        def program_prints(text: str) -> None:
            self.output_of(*build)
            self.assertEqual(self.output_of("hpcm-run", "-n", "2", f"{built}/app"), text)

        program_prints("10\n")
        master = self.folder / "my src"
        self.assertLessEqual(
            {(name, text.encode()) for name, text in SOURCES.items()},
            {(str(path), text) for path, text in snapshot(master).items()},
        )
        lines = self.output_of("objdump", "--disassemble=main", "--line-numbers", f"{built}/app")
        self.assertIn(f"{master}/main.c:9\n", lines)

        first = self.object_times(built)
        self.output_of(*build)
        self.assertEqual(self.object_times(built), first)

        self.put("my src/scale.h", SOURCES["scale.h"].replace("2", "3"))
        program_prints("15\n")
        second = self.object_times(built)
        self.assertGreater(second["main"], first["main"])
        self.assertEqual(second["square"], first["square"])

        self.put("my src/square.cu", SOURCES["square.cu"] + '#pragma GCC warning "here"\n')
        self.assertIn(f"{master}/square.cu:10:", self.output_of(*build))

    def object_times(self, built: str) -> dict[str, int]:
        return {name.split(".")[0]: time for name, time in self.times(f"{built}/**/*.o").items()}

    def check_cmake(self, project: str, generator: str, built: str) -> None:
        self.put("my src/CMakeLists.txt", project)
        self.output_of(
            "cmake", "-S", "my src", "-B", built, "-G", generator, "-DCMAKE_BUILD_TYPE=Debug"
        )
        self.check(built, "cmake", "--build", built)

    def test_cmake_with_make(self) -> None:
        self.check_cmake(PLAIN_PROJECT, "Unix Makefiles", "build")

    def test_cmake_with_ninja_inside_the_source(self) -> None:
        self.check_cmake(LEGACY_PROJECT, "Ninja", "my src/build")

    def test_makefile_rule(self) -> None:
        self.put("my src/Makefile", MAKEFILE)
        self.check("my src/migrated", "make", "-C", "my src", "portable")

    def test_only_this_mode_adds_line_directives(self) -> None:
        self.migrate("my src", "-o", "out")
        self.assertNotIn("#line", self.get("out/main.c"))


if __name__ == "__main__":
    unittest.main()
