"""What hpc-migrate does with bad input and with unusual places for its source and output."""

import json
import os
import shutil
import subprocess
import unittest
from pathlib import Path

from commands import PROGRAM, ScratchTest, run, snapshot


class CommandTest(ScratchTest):
    def setUp(self) -> None:
        super().setUp()
        self.put("src/main.c", PROGRAM)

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

    def test_file_that_crashes_the_parser(self) -> None:
        self.put("src/bad.c", "#include <mpi.h>\n#pragma clang __debug crash\nMPI_Comm world;\n")
        self.assertRegex(self.migrate("src", "-o", "out", status=1), r"bad\.c.*\[parser-crash]")
        self.assert_only_incomplete("bad.c")

    def test_file_that_is_too_large(self) -> None:
        self.put("src/big.c", "int value;\n" * 3_100_000)
        self.assertRegex(self.migrate("src", "-o", "out", status=1), r"big\.c.*\[file-too-large]")
        self.assert_only_incomplete("big.c")
        self.assertEqual((self.folder / "out/big.c").stat().st_size, 34_100_000)

    def test_nesting(self) -> None:
        self.put("src/deep.c", f"int value = {'(' * 1000}1{')' * 1000};\n")
        self.migrate("src", "-o", "out", status=0)
        self.put("src/deep.c", f"int value = {'(' * 100_000}1{')' * 100_000};\n")
        self.assertRegex(self.migrate("src", "-o", "out", status=1), r"deep\.c.*nesting level")
        self.put("src/deep.c", '#include "deep.c"\n')
        self.put("src/Makefile", "app: ; mpicc main.c deep.c\n")
        self.assertRegex(self.migrate("src", "-o", "out", status=1), r"deep\.c.*nested too deeply")

    def test_names_never_reach_a_shell(self) -> None:
        name = "a $(touch made) `touch made`; \"b' é"
        self.put(f"{name}/{name}.cu", "__global__ void k() {}\nint main() { k<<<1, 1>>>(); }\n")
        self.migrate(name, "-o", f"out {name}", "--", f"-DNAME={name}", status=0)
        run("hpcm-c++", f"out {name}/{name}.cu", "-o", "app", folder=self.folder)
        run("./app", folder=self.folder)
        self.assertEqual(list(self.folder.rglob("made")), [])

    def test_patch_gives_the_migrated_tree(self) -> None:
        for case in ("encodings", "cmake-generated", "macros"):
            tree = self.folder / case
            shutil.copytree(Path(__file__).parent / "cases/trees" / case, tree)
            (tree / "last.h").write_text("#include <mpi.h>\nextern MPI_Comm world;")
            before = snapshot(self.folder)
            patch = subprocess.check_output(["hpc-migrate", tree, "--diff"])
            self.assertEqual(snapshot(self.folder), before)
            self.migrate(case, "-o", f"{case}.out", status=0)
            (tree / ".gitattributes").unlink(missing_ok=True)
            (self.folder / f"{case}.out/.gitattributes").unlink(missing_ok=True)
            subprocess.run(
                ["git", "apply", "--whitespace=nowarn"], input=patch, cwd=tree, check=True
            )
            self.assertEqual(snapshot(tree), snapshot(self.folder / f"{case}.out"))

    def test_progress_on_a_terminal(self) -> None:
        ours, theirs = os.openpty()
        self.addCleanup(os.close, ours)
        with os.fdopen(theirs) as terminal:
            command = ["hpc-migrate", "src", "--diff", "-j2"]
            subprocess.check_output(command, stderr=terminal, cwd=self.folder)
            self.assertIn(b"\rParsed 0 of 1 files", os.read(ours, 1000))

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
