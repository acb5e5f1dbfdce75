"""What runs in Ray's workers. It travels by value, so it imports nothing of this package."""

import json
import os
import select
import stat
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

import ray

# An agent's exit status, or the negated signal that killed it, and its last messages.
Ending = tuple[int, str]


class Order(TypedDict):
    coordinator: str
    name: str
    program: str
    cpus: int
    # For each bundle on the node: its GPUs, with commas between, and how many ranks share it.
    bundles: list[tuple[str, int]]


def own_gpus() -> str:
    return ",".join(map(str, ray.get_gpu_ids()))


def _make_executable_if_uploaded(program: str) -> None:
    """For this node's copy of a working_dir, as uploaded_folder.cpp does for the launcher's."""
    if "/working_dir_files/" in program:
        with suppress(OSError):
            os.chmod(program, os.stat(program).st_mode | stat.S_IXUSR)


class Node:
    """The actor that stands for a job on one node. If it dies, the agent gets SIGTERM."""

    def start(self, files: dict[str, bytes], order: Order, settings: dict[str, str]) -> None:
        folder = Path(tempfile.mkdtemp(prefix="hpcm-ray-"))
        (folder / "lib").mkdir()
        for name, contents in files.items():
            (folder / name).write_bytes(contents)
            (folder / name).chmod(0o700)
        _make_executable_if_uploaded(order["program"])
        # Ray sets these for the actor, which has no CPU or GPU of its own.
        inherited = {
            name: value
            for name, value in os.environ.items()
            if name != "OMP_NUM_THREADS" and (value or not name.endswith("_VISIBLE_DEVICES"))
        }
        self._keeper = subprocess.Popen(
            [sys.executable, "-I", "-S", folder / "keeper.py", json.dumps(order)],
            env=inherited | settings,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self._ending: Ending | None = None
        self._keeper.wait()

    def ending(self, seconds: float = 0) -> Ending | None:
        """None unless the agent ends within that time."""
        output = self._keeper.stdout
        if self._ending is None and output and select.select([output], [], [], seconds)[0]:
            status, _, messages = output.read().decode(errors="replace").partition("\n")
            self._ending = int(status or -9), messages.strip()
        return self._ending

    def stop(self, is_leaving: bool) -> Ending | None:
        if is_leaving:
            self.ending(0.5)
        if self._keeper.stdin:
            with suppress(BrokenPipeError):
                self._keeper.stdin.write(b"k")
        return self.ending(5)
