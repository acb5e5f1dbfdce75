"""HPCM_COMM=mpi on one of Debian's MPIs: `system_mpi_test.py mpich|openmpi`."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

MPI = sys.argv.pop(1)
ON_MPI = {"HPCM_COMM": "mpi", "HPCM_MPICC": f"mpicc.{MPI}"}
MAIN = "#include <hpcm/mpi.h>\nint main(void) { HPCM_Init(0, 0); return HPCM_Finalize(); }\n"


DEVICE_BUFFER = """#include <hpcm/cuda.h>
#include <hpcm/mpi.h>
#include <stdio.h>
int main(void) {
  void *cell;
  int one = 1;
  HPCM_Init(0, 0);
  hpcmMalloc(&cell, sizeof one);
  printf("aware: %d\\n", HPCMX_Query_cuda_support());
  HPCM_Allreduce(&one, cell, 1, HPCM_INT, HPCM_SUM, HPCM_COMM_WORLD);
  return HPCM_Finalize();
}
"""
# Each is kept to this host's shared memory and loopback device.
LAUNCHER = {
    "mpich": "mpiexec.mpich -launcher fork -localhost 127.0.0.1 -hosts 127.0.0.1"
    " -genv UCX_TLS sm,self -genv UCX_NET_DEVICES lo",
    "openmpi": "mpiexec.openmpi --allow-run-as-root --oversubscribe --mca pml ob1"
    " --mca btl self,vader --mca oob_tcp_if_include lo",
}[MPI]


class SystemMpi(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        (self.folder / "main.c").write_text(MAIN)

    def start(self, command: str, status: int = 0, **settings: str) -> str:
        result = subprocess.run(
            command.split(),
            cwd=self.folder,
            env=os.environ | {"HPCM_DEVICE": "cpu", "HPCM_COMM": "ucx"} | settings,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        self.assertEqual(result.returncode, status, result.stdout)
        return result.stdout

    def test_every_function_has_the_systems_signature(self) -> None:
        include = Path(str(shutil.which("hpcm-cc"))).parent.parent / "include"
        header = (include / "hpcm/generated/mpi_functions.h").read_text()
        rows = re.findall(r"^HPCM_EXPORT (.+?) (HPCMX?_\w+)\((.*)\);$", header, re.MULTILINE)
        self.assertGreater(len(rows), 180)
        # The standard lets these be macros.
        rows = [row for row in rows if row[1] not in ("HPCM_Aint_add", "HPCM_Aint_diff")]
        lines = [
            f"{result} (*to_{name})({parameters}) = {name};" for result, name, parameters in rows
        ]
        (self.folder / "all.c").write_text("\n".join([MAIN, *lines, ""]))
        self.start("hpcm-cc -Werror=incompatible-pointer-types all.c", 0, **ON_MPI)

    def test_it_links_that_mpi_and_not_our_messaging(self) -> None:
        self.start("hpcm-cc -std=c89 -pedantic -Wall -Werror main.c -o app", 0, **ON_MPI)
        needed = self.start("readelf -d app")
        self.assertIn("libmpich.so" if MPI == "mpich" else "libmpi.so", needed)
        self.assertNotIn("libhpcm_ucx", needed)

    def test_device_memory_that_it_cannot_read_is_an_error(self) -> None:
        (self.folder / "main.c").write_text(DEVICE_BUFFER)
        self.start("hpcm-cc main.c -o app", 0, **ON_MPI)
        self.assertEqual(self.start(f"{LAUNCHER} -n 1 ./app"), "aware: 1\n")
        printed = self.start(f"{LAUNCHER} -n 1 ./app", 1, HPCM_CPU_STRICT="1")
        self.assertIn("aware: 0\n", printed)
        self.assertRegex(printed, r"MPI_Allreduce was given device memory.*\[mpi-not-gpu-aware]")

    def test_optimized_code_runs(self) -> None:
        shutil.copytree(Path(__file__).parent.parent / "optimize", self.folder, dirs_exist_ok=True)
        for name in ("halves", "copies", "random_windows"):
            self.start(f"hpcm-cc -Wall -Werror {name}.c -o app", 0, **ON_MPI)
            self.assertEqual(self.start(f"{LAUNCHER} -n 2 ./app"), "")

    def test_our_launcher_refuses_it(self) -> None:
        self.start("hpcm-cc main.c -o app", 0, **ON_MPI)
        self.assertIn("start it with that MPI's mpirun", self.start("hpcm-run -n 2 ./app", 1))
        printed = self.start("hpcm-run -n 1 --checkpoint-dir saved ./app", 1)
        self.assertIn("HPCM_COMM=mpi, which has no checkpoints", printed)

    def test_objects_of_different_back_ends_do_not_link(self) -> None:
        (self.folder / "state.c").write_text("#include <hpcm/mpi.h>\nHPCM_Comm team;\n")
        self.start("hpcm-cc -c state.c")
        mixed = self.start("hpcm-cc main.c state.o", 1, **ON_MPI)
        self.assertIn("hpcm_object_needs_comm_ucx", mixed)
        self.start("hpcm-cc -c state.c", 0, **ON_MPI)
        self.assertIn("hpcm_object_needs_comm_mpi", self.start("hpcm-cc main.c state.o", 1))

    def test_a_missing_mpi_is_named(self) -> None:
        message = self.start("hpcm-cc -c main.c", 1, HPCM_COMM="mpi", HPCM_MPICC="no-mpicc")
        self.assertIn("'no-mpicc -show' prints nothing", message)


if __name__ == "__main__":
    if not shutil.which(ON_MPI["HPCM_MPICC"]):
        print(f"skipped: {MPI} is not installed")
        sys.exit(77)
    unittest.main()
