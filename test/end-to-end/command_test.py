"""What hpc-migrate does with bad input and with unusual places for its source and output."""

import json
import shutil
import tempfile
import unittest
from pathlib import Path

from commands import run, snapshot

PROGRAM = """#include <mpi.h>
int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  return MPI_Finalize();
}
"""


class CommandTest(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.put("src/main.c", PROGRAM)

    def put(self, path: str, text: str) -> None:
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_text(text)

    def migrate(self, *arguments: str, status: int) -> str:
        return run("hpc-migrate", *arguments, status=status, folder=self.folder).stderr

    def refusal(self, *arguments: str) -> str:
        before = sorted(self.folder.rglob("*")), snapshot(self.folder)
        message = self.migrate(*arguments, status=2)
        self.assertEqual((sorted(self.folder.rglob("*")), snapshot(self.folder)), before)
        return message

    def assert_only_incomplete(self, path: str) -> None:
        report = json.loads((self.folder / "out/hpcm-report.json").read_text())
        statuses = {file["path"]: file["status"] for file in report["files"]}
        self.assertEqual(statuses, {"main.c": "migrated", path: "incomplete"})
        self.assertEqual(report["summary"]["files"]["migrated"], 1)
        self.assertFalse(report["summary"]["complete"])

    def test_missing_folder(self) -> None:
        self.assertIn("absent: no such file or folder", self.refusal("absent", "-o", "out"))

    def test_output_is_the_source(self) -> None:
        self.assertIn("src: the output folder is the source", self.refusal("src", "-o", "src/"))

    def test_output_holds_other_files(self) -> None:
        self.put("out/thesis.tex", "mine")
        self.assertRegex(self.refusal("src", "-o", "out"), "out: .*'thesis.tex'")

    def test_edit_in_the_output(self) -> None:
        self.migrate("src", "-o", "out", status=0)
        self.put("out/main.c", "edited")
        self.assertIn("out/main.c: changed since", self.refusal("src", "-o", "out"))

    def test_damaged_database(self) -> None:
        self.put("build/compile_commands.json", "[{")
        message = self.refusal("src", "-o", "out", "-p", "build")
        self.assertIn("compile_commands.json: not a compilation database", message)

    def test_file_that_does_not_parse(self) -> None:
        self.put("src/bad.c", "#include <mpi.h>\nvoid f(void) { MPI_Barrier(MPI_COMM_WORLD) }\n")
        self.assertRegex(self.migrate("src", "-o", "out", status=1), r"bad\.c:2:\d+: warning: ")
        self.assert_only_incomplete("bad.c")

    def test_unknown_mpi_function(self) -> None:
        self.put("src/odd.c", "#include <mpi.h>\nvoid f(void) { MPI_Teleport(MPI_COMM_WORLD); }\n")
        self.assertRegex(self.migrate("src", "-o", "out", status=1), r"odd\.c:2:16: .*MPI_Teleport")
        self.assert_only_incomplete("odd.c")

    def test_unknown_cuda_function(self) -> None:
        self.put("src/odd.cu", "void f() { cudaTeleport(); }\n")
        self.assertRegex(
            self.migrate("src", "-o", "out", status=1), r"odd\.cu:1:12: .*cudaTeleport"
        )
        self.assert_only_incomplete("odd.cu")

    def test_output_inside_the_source(self) -> None:
        for _ in range(2):
            self.migrate("src", "-o", "src/build/out", status=0)
            self.assertEqual(list(snapshot(self.folder / "src/build/out")), [Path("main.c")])

    def test_single_file_with_its_header(self) -> None:
        self.put(
            "src/one.c", '#include "one.h"\nint main(void) { return MPI_Init(0, 0) || end(); }\n'
        )
        self.put("src/one.h", "#include <mpi.h>\nstatic int end(void) { return MPI_Finalize(); }\n")
        self.migrate("src/one.c", "-o", "out", status=0)
        self.assertEqual(sorted(snapshot(self.folder / "out")), [Path("one.c"), Path("one.h")])
        run("hpcm-cc", "one.c", "-o", "one", folder=self.folder / "out")
        run("hpcm-run", "-n", "2", "./one", folder=self.folder / "out")

    def test_plain_compiler_and_generated_header(self) -> None:
        self.put("src/main.c", '#include "made.h"\n' + PROGRAM.replace("return", "RETURN"))
        self.put(
            "src/Makefile",
            "CFLAGS = -I/opt/openmpi/include\nLDLIBS = -lmpi\nmain: main.o\nmain.o: made.h\n"
            "made.h:\n\techo '#define RETURN return' > $@\n",
        )
        self.migrate("src", "-o", "out", status=0)
        run("make", folder=self.folder / "out")
        run("hpcm-run", "-n", "2", "./main", folder=self.folder / "out")

    @unittest.skipUnless(shutil.which("nvcc"), "needs the CUDA toolkit")
    def test_cuda_libraries_and_the_driver_link_on_cuda(self) -> None:
        self.put(
            "gpu/main.cu",
            """#include <cuda.h>
            #include <cublas_v2.h>
            #include <cufft.h>
            #include <nvml.h>
            int main() {
              cudaStream_t stream;
              cublasHandle_t blas;
              cufftHandle plan;
              cudaStreamCreate(&stream);
              return cublasCreate(&blas) || cublasSetStream(blas, stream) || cufftCreate(&plan) ||
                     cufftSetStream(plan, stream) || cuStreamQuery(stream) || nvmlInit();
            }
            """,
        )
        self.put("gpu/Makefile", "app:\n\tnvcc main.cu -lcublas -lcufft -lcuda -lnvidia-ml -o $@\n")
        self.migrate("gpu", "-o", "out", "--for=cuda", status=0)
        run("make", folder=self.folder / "out", device="cuda")
        self.assertTrue((self.folder / "out/app").exists())


if __name__ == "__main__":
    unittest.main()
