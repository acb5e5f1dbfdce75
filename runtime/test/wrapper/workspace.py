"""A scratch folder with a copy of the wrappers, so that a test decides what is beside them."""

import os
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

PREFIX = Path(os.environ["TEST_PREFIX"]).resolve()
HERE = Path(__file__).parent

KERNEL = """
__global__ void store(int *to) { *to = VALUE; }
extern "C" int compute() {
  int *value = 0;
  hpcmMallocManaged(&value, sizeof *value);
  hpcmLaunch(store, 1, 1)(value);
  hpcmDeviceSynchronize();
  return *value;
}
"""
# `new` is a name only in C.
C_MAIN = """
#include <hpcm/nvtx.h>
#include <stdio.h>
__host__ __device__ int compute(void);
int main(void) {
  struct hpcmDeviceProp new;
  enum hpcmMemcpyKind kind = hpcmMemcpyDefault;
  hpcmGetDeviceProperties(&new, 0);
  printf("%d %d %d\\n", compute(), new.warpSize, (int)kind);
  return 0;
}
"""


class Workspace(unittest.TestCase):
    device = "cpu"

    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="hpcm wrapper "))
        self.addCleanup(shutil.rmtree, self.folder)
        self.bin = self.folder / "prefix/bin"
        self.bin.mkdir(parents=True)
        for name in ("hpcm-cc", "hpcm-c++"):
            shutil.copy(PREFIX / "bin" / name, self.bin)
        for name in ("include", "lib"):
            (self.bin.parent / name).symlink_to(PREFIX / name)
        self.write("kernel.cu", KERNEL)
        self.write("main.c", C_MAIN)

    def write(self, name: str, text: str) -> None:
        (self.folder / name).write_text(text, encoding="utf-8")

    def read(self, name: str) -> str:
        return (self.folder / name).read_text(encoding="utf-8")

    def start(self, command: str, status: int = 0, **settings: str) -> str:
        """Runs a command, checks its status, and returns all that it printed."""
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("HPCM_", "LD_LIBRARY_PATH"))
        }
        environment["PATH"] = f"{self.bin}:{environment['PATH']}"
        done = subprocess.run(
            shlex.split(command),
            cwd=self.folder,
            env=environment | {"HPCM_DEVICE": self.device, "LC_ALL": "C"} | settings,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=200,
            check=False,
        )
        self.assertEqual(done.returncode, status, f"{command}\n{done.stdout}")
        return done.stdout
