"""What a user may expect of `hpcm-run --on`, whichever engine takes the job."""

import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import ClassVar

from hosts import wait_for

# Words that a shell, sbatch, YAML or Kubernetes might take for more than text.
AWKWARD_WORDS = [
    "",
    "two  words",
    'it\'s "so" \\',
    "$(HOME) $(JOB_COMPLETION_INDEX) $$ $HOME `id` $é",
    "*; #%j {{.x}}",
    "a\n#SBATCH --hold\n---\nb: c",
    "dos\r\nline\t\x7f\u2028😀",
    "--dry-run",
    "no",
    "010",
]
# Prints its arguments on rank 0, in hexadecimal so that no log can change them.
ECHO = [
    "/bin/sh",
    "-c",
    '[ $HPCM_RANK != 0 ] || printf "%s\\0" "$@" "$GIVEN" "$PASSED" | od -An -v -tx1',
    "sh",
]


def echoed(output: str) -> list[str]:
    return bytes.fromhex(output).decode().split("\0")[:-1]


class Command:
    """A command under way."""

    def __init__(self, words: tuple[str | Path, ...], folder: Path) -> None:
        self.words = words
        self.streams = Path(tempfile.mkdtemp(dir=folder.parent))
        with (self.streams / "out").open("w") as out, (self.streams / "err").open("w") as err:
            self.process = subprocess.Popen(
                words, cwd=folder, stdin=subprocess.DEVNULL, stdout=out, stderr=err
            )

    @property
    def output(self) -> str:
        return (self.streams / "out").read_text()

    @property
    def errors(self) -> str:
        return (self.streams / "err").read_text(errors="replace")

    def finish(self, status: int | None = 0) -> "Command":
        """`None` stands for any failure."""
        try:
            found = self.process.wait(90)
        except subprocess.TimeoutExpired:
            self.process.kill()
            raise AssertionError(f"{self.words} hangs\n{self.output}{self.errors}") from None
        as_wanted = found != 0 if status is None else found == status
        assert as_wanted, f"{self.words}: status {found}, not {status}\n{self.output}{self.errors}"
        return self


class EngineCase(unittest.TestCase):
    """Gives each test a folder that all hosts share."""

    shared: ClassVar[Path]

    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=self.shared))
        self.folder.chmod(0o777)

    def start(self, *words: str | Path) -> Command:
        command = Command(words, self.folder)
        self.addCleanup(command.process.terminate)
        return command

    def finish(self, *words: str | Path, status: int | None = 0) -> Command:
        return self.start(*words).finish(status)

    def steps(self) -> list[int]:
        """Those that long-run has logged."""
        log = self.folder / "steps.log"
        lines = log.read_text().split("\n")[:-1] if log.exists() else []
        return [int(line.split()[1]) for line in lines]

    def wait_for_step(self, step: int) -> None:
        wait_for(f"step {step}", lambda: len(self.steps()) > step)
