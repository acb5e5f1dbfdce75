"""Whole jobs of the programs in this folder, which must be on PATH with hpcm-run."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

# Each defers all that it may: the first on shared memory, the second over TCP.
DEFERRING = ("OPTIMIZE=always", "TRANSPORT=tcp")


class Jobs(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def job(self, ranks: int, command: str, settings: str = "", status: int = 0) -> str:
        """`settings` are variables without their prefix. Returns all that the job printed."""
        variables = dict(f"HPCM_{each}".split("=") for each in settings.split())
        done = subprocess.run(
            ["hpcm-run", "-n", str(ranks), *command.split()],
            cwd=self.folder,
            env=os.environ | {"HPCM_DEADLOCK_TIMEOUT": "0.1"} | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=120,
            check=False,
        )
        self.assertEqual(done.returncode, status, f"{settings} {command}\n{done.stdout}")
        return done.stdout

    def quiet(self, ranks: int, command: str, settings: str = "") -> None:
        self.assertEqual(self.job(ranks, command, settings), "", f"{settings} {command}")

    def test_ranks_that_defer_match_those_that_do_not(self) -> None:
        self.quiet(1, "random_windows", "OPTIMIZE=always")
        self.quiet(2, "random_windows")
        self.quiet(4, "random_windows")
        for way in DEFERRING:
            self.quiet(2, "random_windows", way)
            self.quiet(3, "random_windows 15 multiple", f"{way} EAGER_LIMIT=inf")
            self.quiet(5, "random_windows 10", f"{way} EAGER_LIMIT=0")

    def test_halves(self) -> None:
        for ranks, way in zip((1, 2, 2, 3, 3), ("", "", "OPTIMIZE=0", *DEFERRING), strict=True):
            self.quiet(ranks, "halves", way)

    def test_copies(self) -> None:
        self.quiet(1, "copies stand-ins", "CPU_STRICT=1")
        self.quiet(2, "copies")
        self.quiet(2, "copies stand-ins", "OPTIMIZE=always")
        self.quiet(2, "copies", "CPU_STRICT=1 OPTIMIZE=0")
        self.quiet(2, "copies stand-ins", "CPU_STRICT=pages OPTIMIZE=always")
        self.quiet(3, "copies stand-ins", "CPU_STRICT=1 TRANSPORT=tcp EAGER_LIMIT=0")

    def test_a_program_with_checkpoints_keeps_its_host_buffers(self) -> None:
        self.quiet(2, "checkpointed_copies", "CPU_STRICT=1")

    def test_reductions_share_a_message(self) -> None:
        for way, messages in zip((*DEFERRING, "OPTIMIZE=0"), (100, 100, 300), strict=True):
            self.job(2, "--profile=measured deferring_rank merge", way)
            profile = json.loads((self.folder / "measured/profile.json").read_text())
            self.assertEqual([each["messages"] for each in profile["traffic"]], [messages] * 2)
            lines = [each for each in profile["lines"] if "Allreduce" in each["name"]]
            self.assertEqual([each["calls"] for each in lines], [200] * 3)

    def test_calls_advance_while_the_program_computes(self) -> None:
        for way in DEFERRING:
            self.quiet(2, "deferring_rank progress", way)
            self.quiet(4, "deferring_rank progress multiple", way)

    def test_the_background_thread_calls_no_function_of_the_program(self) -> None:
        self.quiet(2, "deferring_rank user-function", "TRANSPORT=tcp")

    def test_the_sides_of_a_grid_do_not_clash(self) -> None:
        self.quiet(2, "deferring_rank columns", "OPTIMIZE=always")

    def test_one_host_needs_no_thread(self) -> None:
        self.quiet(3, "deferring_rank no-thread")

    def test_memory_is_bounded(self) -> None:
        self.quiet(1, "deferring_rank flood", "OPTIMIZE=always")

    def test_each_thread_has_its_own_calls(self) -> None:
        for way in DEFERRING:
            self.quiet(3, "deferring_rank threads multiple", way)

    def test_reports_name_the_deferred_call(self) -> None:
        for way in DEFERRING:
            report = self.job(2, "deferring_rank deadlock", way, 1)
            self.assertRegex(report, r"HPCM_Recv_deferred at \S*:1002 for .* rank 1 with tag 7\n")
            self.assertRegex(report, r"HPCM_Allreduce_deferred at \S*:1004 for .* rank 0\n")
            self.assertRegex(
                self.job(2, "deferring_rank head-to-head", way),
                r"in HPCM_Send_deferred at \S*:2001 can go on only if a message is buffered",
            )
        self.assertRegex(
            self.job(1, "deferring_rank errors", "OPTIMIZE=always", 1),
            r"failed in HPCM_Sendrecv_deferred at \S*:3001: .*HPCM_ERR_TRUNCATE",
        )

    def test_a_first_half_must_pause(self) -> None:
        self.assertIn(
            "returned without a pause", self.job(1, "deferring_rank no-pause", "OPTIMIZE=always", 1)
        )


if __name__ == "__main__":
    unittest.main()
