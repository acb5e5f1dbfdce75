"""What --on ray says where it cannot start. None of this gets as far as Ray."""

import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

LAUNCHER = shutil.which("hpcm-run") or "hpcm-run"


class Refusals(unittest.TestCase):
    def refusal(self, status: int, *options: str, python: str | None = None) -> str:
        """`python` is the text of a script that stands for python3."""
        with tempfile.TemporaryDirectory() as folder:
            if python:
                Path(folder, "python3").write_text(f"#!/bin/sh\n{python}\n")
                Path(folder, "python3").chmod(0o755)
            result = subprocess.run(
                [LAUNCHER, "--on", "ray", "-n", "2", *options, "/bin/true"],
                env={"PATH": folder},
                capture_output=True,
                text=True,
                timeout=60,
                check=False,
            )
        self.assertEqual(result.returncode, status, result.stderr)
        return result.stderr

    def test_options_that_it_cannot_honour(self) -> None:
        for option, text in [
            ("--image=any", "neither --image nor --dry-run"),
            ("--engine-option=partition=a", "no option 'partition'"),
            ("--engine-option=pack-after=-1", "pack-after needs a number"),
            ("--resource=GPU=1", "--gpus-per-rank"),
            ("--address=ray://127.0.0.1:10001", "ray job submit"),
        ]:
            with self.subTest(option):
                self.assertIn(text, self.refusal(2, option))

    def test_no_python(self) -> None:
        self.assertIn("cannot run python3", self.refusal(1))

    def test_a_python_without_ray(self) -> None:
        bare = f'exec "{sys.executable}" -S "$@"'
        self.assertIn("pip install ray", self.refusal(1, python=bare))

    def test_a_python_that_dies_is_quoted(self) -> None:
        text = self.refusal(1, python="echo last words; exit 3")
        self.assertIn("python3 has ended before the job:\nlast words", text)


if __name__ == "__main__":
    unittest.main()
