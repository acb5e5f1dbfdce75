"""Kills the scenarios of stateful_rank, and compares what they leave with an uninterrupted run."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

RESUMED = "restart 2 of 2, from the checkpoint"
# A disk would spend most of the time on making files durable.
MEMORY = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None


class Job:
    """It runs in the folder `work`, which starts with a few files."""

    def __init__(self, root: Path, scenario: str, ranks: int) -> None:
        self.root, self.work, self.journal = root, root / "work", root / "saved/hpcm-journal"
        self.scenario, self.ranks = scenario, ranks
        self.output = self.errors = ""
        self.before: list[str] = []
        self.work.mkdir()
        (root / "deaths").mkdir()
        (self.work / "input").write_text("".join(f"{n * n}\n" for n in range(3000)))
        for rank in range(ranks):
            (self.work / f"old.{rank}").write_text("7\n")

    def run(self, *options: str) -> int:
        command = [os.environ["HPCM_RUN"], "-n", str(self.ranks), *options, *self.before]
        done = subprocess.run(
            [*command, os.environ["RANK"], self.scenario],
            cwd=self.work,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=60,
            check=False,
        )
        self.output += done.stdout
        self.errors = done.stderr
        return done.returncode

    def run_saving(self, *deaths: str, restarts: int = 0, every: str = "0.01") -> int:
        for name in deaths:
            (self.root / "deaths" / name).touch()
        folder = ["--checkpoint-dir", "../saved", "--checkpoint-every", every]
        return self.run(*folder, "--max-restarts", str(restarts))

    def results(self) -> dict[str, object]:
        found: dict[str, object] = {"output": sorted(self.output.splitlines())}
        for path in self.work.rglob("*"):
            name = re.sub(r"(stamped\.\d+)\.\d+", r"\1", str(path.relative_to(self.work)))
            assert name not in found, name
            if path.is_symlink():
                found[name] = path.readlink()
            elif path.is_dir() or name.startswith("pid"):
                found[name] = None
            elif name.startswith("unordered"):
                found[name] = sorted(path.read_text().splitlines())
            else:
                found[name] = (path.read_bytes(), path.stat().st_mode)
        return found


class StateTest(unittest.TestCase):
    def folder(self, parent: str | None) -> Path:
        folder = tempfile.mkdtemp(dir=parent)
        self.addCleanup(shutil.rmtree, folder)
        return Path(folder)

    def job(self, scenario: str, ranks: int = 2) -> Job:
        return Job(self.folder(MEMORY), scenario, ranks)

    def expect_uninterrupted(self, job: Job, status: int, pattern: str) -> None:
        self.assertEqual(status, 0, job.errors)
        self.assertRegex(job.errors, pattern)
        plain = self.job(job.scenario, job.ranks)
        self.assertEqual(plain.run(), 0, plain.errors)
        found, expected = job.results(), plain.results()
        self.assertEqual(found.keys(), expected.keys())
        for name, contents in expected.items():
            self.assertEqual(found[name], contents, name)

    def killed(self, scenario: str) -> Job:
        job = self.job(scenario)
        self.assertNotEqual(job.run_saving("once"), 0)
        self.assertIn("resumes from the checkpoint", job.errors)
        return job

    def expect_refusal(self, job: Job, pattern: str) -> None:
        before = job.results()
        self.assertEqual(job.run_saving(), 1, job.errors)
        self.assertRegex(job.errors, pattern)
        self.assertEqual(job.results(), before)

    def test_resuming(self) -> None:
        files = ["logs", "descriptors", "streams", "names", "in-place", "shared", "mpi-files"]
        for scenario in [*files, "library", "handles", "clock"]:
            with self.subTest(scenario):
                job = self.job(scenario, 3 if scenario == "shared" else 2)
                status = job.run_saving("once", "twice", restarts=2)
                self.expect_uninterrupted(job, status, RESUMED)

    def test_many_open_files(self) -> None:
        job = self.job("many-files", 1)
        self.expect_uninterrupted(job, job.run_saving("once", "twice", restarts=2), RESUMED)

    def test_journal_on_another_file_system(self) -> None:
        job = self.job("names")
        (job.root / "saved").symlink_to(self.folder(None))
        self.expect_uninterrupted(job, job.run_saving("once", restarts=1), "from the checkpoint")

    def test_starting_again(self) -> None:
        for scenario in ["logs", "names", "in-place", "mpi-files"]:
            with self.subTest(scenario):
                job = self.job(scenario)
                status = job.run_saving("early", restarts=1, every="1000")
                self.expect_uninterrupted(job, status, "restart 1 of 1, from the beginning")

    def test_falling_back(self) -> None:
        for damaged, pattern in [(1, "from the checkpoint"), (9, "from the beginning")]:
            with self.subTest(damaged):
                job = self.job("names")
                self.assertNotEqual(job.run_saving("once", "twice", restarts=1), 0)
                kept = job.root.glob("saved/hpcm-checkpoint-*")
                for folder in sorted(kept, key=lambda p: -int(p.name.split("-")[2]))[:damaged]:
                    (folder / "rank-0.part").write_text("")
                self.expect_uninterrupted(job, job.run_saving(), f"(?s)damaged.*{pattern}")

    def test_record_cut_short_by_a_kill(self) -> None:
        job = self.killed("logs")
        with (job.journal / "log").open("ab") as log:
            log.write(b"\x40\x00\x00\x00\x01")
        self.expect_uninterrupted(job, job.run_saving(), "resuming")

    def test_shortened_output(self) -> None:
        job = self.killed("descriptors")
        (job.work / "out.1").write_text("")
        self.expect_refusal(job, r"out\.1 has 0 bytes, and had \d+")

    def test_changed_input(self) -> None:
        job = self.killed("streams")
        (job.work / "input").write_text("1\n")
        self.expect_refusal(job, r"input has 2 bytes, and had \d+")

    def test_damaged_copy(self) -> None:
        job = self.killed("in-place")
        for copy in job.journal.glob("copy-*"):
            if copy.read_text() != "7\n":
                copy.write_text("666\n")
        self.expect_refusal(job, r"the journal's copy of .*: it is damaged")

    def test_damaged_log(self) -> None:
        job = self.killed("logs")
        os.truncate(job.journal / "log", 600)
        self.expect_refusal(job, "log is damaged")

    def test_missing_journal(self) -> None:
        job = self.killed("streams")
        shutil.rmtree(job.journal)
        self.expect_refusal(job, "lacks its record of the program's files")

    def test_moved_folder(self) -> None:
        job = self.killed("streams")
        job.work = job.work.rename(job.root / "moved")
        self.expect_refusal(job, "has written files in .*/work, and now runs in .*/moved")

    def test_no_room_for_a_copy(self) -> None:
        job = self.job("overwriting", 1)
        job.before = ["sh", "-c", 'ulimit -f 16 && exec "$0" "$1"']
        self.assertNotEqual(job.run_saving("early", restarts=1, every="1000"), 0)
        self.assertRegex(job.errors, "warning: .*cannot keep a copy of .*input: File too large")
        self.assertRegex(job.errors, "error: .*input was changed while the journal could not be")

    def test_output_removed_by_a_command_of_the_set_up(self) -> None:
        job = self.killed("wiped")
        self.assertEqual(job.run_saving(), 1)
        self.assertRegex(job.errors, r"dump0\.\d through another program")

    def test_what_cannot_be_saved(self) -> None:
        for scenario, pattern in [
            ("nameless", r"\(deleted\) is open, and has no name"),
            ("piped", r"pipe:\[\d+\] is open"),
            ("mapped", r"old\.\d is mapped"),
            ("late-request", r"made a persistent request at .*hidden_scenarios.cpp:\d+"),
            ("late-addresses", "may be addresses"),
            ("late-state", "initstate"),
        ]:
            with self.subTest(scenario):
                job = self.job(scenario)
                self.assertEqual(job.run_saving(), 0, job.errors)
                self.assertRegex(job.errors, "cannot save a checkpoint .*" + pattern)


if __name__ == "__main__":
    unittest.main()
