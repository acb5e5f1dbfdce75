"""Runs the commands under test, and looks at the trees that they leave."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

OUR_FILES = ("hpcm-report.json", "hpcm-report.html", ".hpcm-manifest")
PROGRAM = """#include <mpi.h>
int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  return MPI_Finalize();
}
"""


def run(
    *command: str | Path,
    status: int = 0,
    folder: Path | None = None,
    device: str = "cpu",
    settings: dict[str, str] | None = None,
    seconds: int = 240,
) -> subprocess.CompletedProcess[str]:
    """Fails unless the command ends with `status`. The user's own settings do not reach it."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("HPCM_", "MAKE", "MFLAGS"))
    }
    result = subprocess.run(
        command,
        cwd=folder,
        env=environment | {"HPCM_DEVICE": device} | (settings or {}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=seconds,
        check=False,
    )
    if result.returncode != status:
        raise AssertionError(
            f"{' '.join(map(str, command))}: exit status {result.returncode}, not {status}\n"
            f"{result.stdout}{result.stderr}"
        )
    return result


def snapshot(folder: Path) -> dict[Path, bytes]:
    """The contents of the user's files under `folder`."""
    return {
        path.relative_to(folder): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and path.name not in OUR_FILES
    }


class ScratchTest(unittest.TestCase):
    """Gives each test a folder of its own."""

    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name).resolve()

    def put(self, path: str, text: str) -> None:
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_text(text)

    def get(self, path: str) -> str:
        return (self.folder / path).read_text()

    def times(self, pattern: str) -> dict[str, int]:
        return {path.name: path.stat().st_mtime_ns for path in self.folder.glob(pattern)}

    def output_of(self, *command: str | Path, status: int = 0) -> str:
        result = run(*command, status=status, folder=self.folder)
        return result.stdout + result.stderr

    def migrate(self, *arguments: str, status: int = 0) -> str:
        return run("hpc-migrate", *arguments, status=status, folder=self.folder).stderr
