"""Runs stepping_rank under the real hpcm-run, in a folder of its own."""

import os
import re
import signal
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from functools import cache
from pathlib import Path

STEPS = "300"


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 20
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("the job did not get there")
        time.sleep(0.002)


def by_rank(output: str) -> list[str]:
    """Each rank's lines in their order, without their timings."""
    return sorted(re.sub(r" time 1*", "", output).splitlines(), key=lambda line: line[:6])


@cache
def uninterrupted(ranks: int, arguments: tuple[str, ...], text: str) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        command = [os.environ["HPCM_RUN"], "-n", str(ranks), os.environ["RANK"], *arguments]
        return by_rank(
            subprocess.check_output(command, cwd=folder, input=text, text=True, timeout=30)
        )


class JobTest(unittest.TestCase):
    """A job is slow until `finish`. The output of all launchers is appended to one file."""

    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.store = self.folder / "saved"
        self.ranks = 2
        self.arguments: tuple[str, ...] = (STEPS,)
        self.input = ""

    def start(
        self,
        *options: str,
        every: str = "0.02",
        stdin: int = subprocess.PIPE,
        stdout: int | None = None,
        around: tuple[str, ...] = (),
    ) -> None:
        (self.folder / "slow").touch()
        for file in self.folder.glob("*.pid"):
            file.unlink()
        command = [os.environ["HPCM_RUN"], "-n", str(self.ranks), "--checkpoint-dir", "saved"]
        command += ["--checkpoint-every", every, *options, os.environ["RANK"]]
        with (self.folder / "output").open("a") as out, (self.folder / "errors").open("w") as err:
            self.launcher = subprocess.Popen(
                [*around, *command, *self.arguments],
                cwd=self.folder,
                stdin=stdin,
                stdout=out if stdout is None else stdout,
                stderr=err,
                bufsize=0,
            )
        self.addCleanup(self.launcher.wait)
        self.addCleanup(self.launcher.kill)
        if self.launcher.stdin:
            with self.launcher.stdin as pipe:
                pipe.write(self.input.encode())

    def output(self) -> str:
        return (self.folder / "output").read_text()

    def errors(self) -> str:
        return (self.folder / "errors").read_text()

    def checkpoints(self) -> list[int]:
        return sorted(int(p.name.split("-")[2]) for p in self.store.glob("hpcm-checkpoint-*"))

    def await_checkpoints(self, count: int = 1) -> None:
        wanted = max(self.checkpoints(), default=0) + count
        wait_until(lambda: max(self.checkpoints(), default=0) >= wanted)

    def await_output(self) -> None:
        wanted = self.output().count("step") + 2
        wait_until(lambda: self.output().count("step") >= wanted)

    def await_error(self, text: str) -> None:
        wait_until(lambda: text in self.errors())

    def process_of(self, rank: int) -> int:
        file = self.folder / f"rank-{rank}.pid"
        wait_until(lambda: file.exists() and file.read_text().endswith("\n"))
        return int(file.read_text())

    def lose(self, rank: int, number: int = signal.SIGKILL) -> None:
        processes = [self.process_of(each) for each in range(self.ranks)]
        for file in self.folder.glob("*.pid"):
            file.unlink()
        os.kill(processes[rank], number)

    def expect_status(self, status: int, pattern: str = "") -> None:
        self.assertEqual(self.launcher.wait(30), status, self.errors())
        self.assertRegex(self.errors(), pattern or "^")

    def preempt(self) -> None:
        self.launcher.terminate()
        self.expect_status(75, "the same command resumes from the checkpoint of iteration")

    def leave_checkpoints(self) -> None:
        self.start()
        self.await_checkpoints(2)
        self.preempt()

    def finish(self, pattern: str = "") -> None:
        """The job must end as if nothing had happened, and leave nothing behind."""
        (self.folder / "slow").unlink()
        self.expect_status(0, pattern)
        expected = uninterrupted(self.ranks, self.arguments, self.input)
        self.assertTrue(by_rank(self.output()) == expected, self.errors() + self.output()[:2000])
        self.assertEqual(list(self.store.iterdir()), [])

    def resume(self, pattern: str = "resuming from the checkpoint of iteration") -> None:
        self.start()
        self.finish(pattern)
