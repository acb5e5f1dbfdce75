"""Damaged, foreign and shared checkpoint folders, and the standard streams."""

import contextlib
import fcntl
import os
import pty
import re
import resource
import shutil
import subprocess
import time
import unittest
from pathlib import Path

from jobs import STEPS, JobTest, by_rank, uninterrupted, wait_until


class Damage(JobTest):
    def file_of(self, index: int, name: str) -> Path:
        return self.store / f"hpcm-checkpoint-{self.checkpoints()[index]}" / name

    def test_a_truncated_part(self) -> None:
        self.leave_checkpoints()
        self.assertEqual(len(self.checkpoints()), 2)
        os.truncate(self.file_of(-1, "rank-1.part"), 100)
        self.resume(r"damaged \(rank-1.part: it has 100 bytes .*\n.*resuming from the checkpoint")

    def test_a_changed_bit_and_a_missing_manifest(self) -> None:
        self.leave_checkpoints()
        part = self.file_of(-1, "rank-0.part")
        contents = bytearray(part.read_bytes())
        contents[200] ^= 1
        part.write_bytes(contents)
        self.file_of(0, "manifest").unlink()
        self.resume("checksum is wrong.*\n.*manifest: No such.*\n.*resuming from the beginning")

    def test_a_part_of_the_checkpoint_before(self) -> None:
        self.leave_checkpoints()
        shutil.copy(self.file_of(0, "rank-0.part"), self.file_of(-1, "rank-0.part"))
        (self.store / "hpcm-job").write_text("rubbish")
        self.resume(r"is damaged \(rank-0.part.*\n.*resuming from the checkpoint")

    def test_a_part_that_cannot_be_written(self) -> None:
        self.arguments = (STEPS, "large")
        self.start()
        self.await_checkpoints()
        resource.prlimit(self.process_of(1), resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))
        self.await_error("cannot write rank-1.part: File too large); that of iteration")
        self.lose(0)
        self.finish("restart 1 of 3, from the checkpoint")

    def test_a_disk_that_fills_up(self) -> None:
        self.store.mkdir()
        # Each checkpoint takes just over 8 MiB.
        mount = ["unshare", "-Urm", "sh", "-c", 'mount -t tmpfs -o size=20m x saved && exec "$@"']
        if subprocess.run([*mount, "sh", "true"], cwd=self.folder, check=False).returncode != 0:
            self.skipTest("mounting is not permitted")
        self.arguments = (STEPS, "large")
        self.start(around=(*mount, "sh"))
        self.process_of(0)
        outside = self.store
        self.store = Path(f"/proc/{self.launcher.pid}/cwd/saved")
        self.await_checkpoints(4)
        self.assertEqual(self.errors(), "")
        filling = self.store / "filling"
        with filling.open("ab", buffering=0) as file:
            while "No space left on device); that of iteration" not in self.errors():
                self.assertIsNone(self.launcher.poll())
                with contextlib.suppress(OSError):
                    file.write(bytes(1 << 20))
                time.sleep(0.002)
        self.lose(1)
        self.store = outside
        self.finish("restart 1 of 3, from the checkpoint")

    def test_a_state_that_cannot_be_saved(self) -> None:
        (self.folder / "unsavable").touch()
        self.start()
        self.await_error("cannot save a checkpoint (rank 1: 'cursor' points nowhere)")
        self.launcher.terminate()
        self.expect_status(75, "no new checkpoint; the same command resumes from the beginning")
        self.assertEqual(self.errors().count("cursor"), 1)


class Sample(JobTest):
    def test_version_1_still_resumes(self) -> None:
        shutil.copytree(Path(__file__).parent / "sample-1", self.store)
        self.arguments = ("1000",)
        self.start()
        (self.folder / "slow").unlink()
        self.expect_status(0, "^hpcm-run: resuming from the checkpoint of iteration 61\n$")
        early = re.compile(r"sets up|step [1-5]?\d ")
        later = [line for line in uninterrupted(2, ("1000",), "") if not early.search(line)]
        self.assertEqual(by_rank(self.output()), later)


class Strangers(JobTest):
    def contents(self) -> dict[Path, bytes]:
        files = (p for p in self.store.rglob("*") if p.is_file() and p.name != "hpcm-lock")
        # A set-up that runs before its refusal adds to the journal what it does to files.
        return {file: file.read_bytes() for file in files if "hpcm-journal" not in file.parts}

    def test_are_refused_and_change_nothing(self) -> None:
        self.leave_checkpoints()
        before, printed = self.contents(), self.output()
        for options, reason in (
            (["-x", "FINGERPRINT=other"], r"another program \(fingerprint stepping, .* other\)"),
            (["-x", "FINGERPRINT="], "not migrated with --checkpoint"),
            (["true"], "not migrated with --checkpoint"),
            (["-n", "3"], "it has 2 ranks, and this job has 3"),
            (["-x", "SEED=1"], "rank .: 'seed' differs"),
            (["sh", "-c", '"$0" 12'], rf"other arguments \('{STEPS}', and this job has '12'\)"),
            (["-x", "NO_LOOP=1"], "rank . has ended without coming to the loop"),
        ):
            self.start(*options)
            self.expect_status(1, "error: cannot resume the checkpoint in 'saved': .*" + reason)
            self.assertEqual(self.contents(), before)
            self.assertEqual(self.output(), printed)
        self.resume()

    def test_cannot_share_a_folder(self) -> None:
        self.start()
        self.await_checkpoints()
        command = [os.environ["HPCM_RUN"], "-n", "1", "--checkpoint-dir", str(self.store), "true"]
        second = subprocess.run(command, capture_output=True, text=True, timeout=30, check=False)
        self.assertEqual(second.returncode, 1)
        self.assertIn(f"in use by another job (process {self.launcher.pid} on", second.stderr)
        self.finish()

    def test_may_follow_a_job_that_saved_nothing(self) -> None:
        self.start("--max-restarts", "0", every="inf")
        wait_until(lambda: "step 4 " in self.output())
        self.lose(0)
        self.expect_status(137)
        (self.folder / "output").unlink()
        self.arguments = ("12",)
        self.resume("^$")

    def test_the_users_own_files_stay(self) -> None:
        self.arguments = ("4",)
        (self.store / "hpcm-checkpoint-1.tar").mkdir(parents=True)
        self.start()
        self.expect_status(0, "^$")
        self.assertEqual([p.name for p in self.store.iterdir()], ["hpcm-checkpoint-1.tar"])


class Streams(JobTest):
    def read_in_the_loop(self, *traits: str) -> None:
        self.arguments = (STEPS, "reading", *traits)
        self.input = "".join(f"{number**5:030}\n" for number in range(7, 400))

    def test_a_pipe_that_the_loop_reads(self) -> None:
        self.read_in_the_loop()
        self.leave_checkpoints()
        self.start()
        self.await_checkpoints()
        self.lose(0)
        self.finish("restart 1")

    def test_a_file_that_the_loop_reads_through_iostream(self) -> None:
        self.read_in_the_loop("iostream")
        (self.folder / "input").write_text(self.input)
        with (self.folder / "input").open() as file:
            self.start(stdin=file.fileno())
        self.await_checkpoints(2)
        self.lose(1)
        self.finish("restart 1")

    def test_what_was_typed_is_replayed(self) -> None:
        self.input = "42\n"
        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        os.write(keyboard, self.input.encode())
        self.start(stdin=terminal)
        self.await_checkpoints()
        self.preempt()
        self.start(stdin=terminal)
        self.finish("resuming from the checkpoint")

    def test_other_input_is_refused_and_none_is_replayed(self) -> None:
        self.input = "42\n"
        self.leave_checkpoints()
        self.input = "43\n"
        self.start()
        self.expect_status(1, "it was made with another standard input")
        self.input = "42\n"
        self.start(stdin=subprocess.DEVNULL)
        self.finish("resuming from the checkpoint")

    def test_a_shorter_file_is_refused(self) -> None:
        self.read_in_the_loop()
        (self.folder / "input").write_text(self.input)
        # Stop in the middle of a line, which the run that is refused must not print.
        for delay in range(20):
            with (self.folder / "input").open() as file:
                self.start(stdin=file.fileno())
            self.await_output()
            time.sleep(0.002 * delay)
            self.preempt()
            if int(self.errors().split()[-1]) % 4 != 1:
                break
        first_line = self.folder / "first-line"
        first_line.write_text(self.input[:31])
        with first_line.open() as file:
            self.start(stdin=file.fileno())
        self.expect_status(1, "its standard input is shorter than in the saved run")
        self.resume()

    def test_a_pipe_that_had_more_must_come_again(self) -> None:
        self.read_in_the_loop()
        reading, writing = os.pipe()
        self.addCleanup(os.close, reading)
        self.addCleanup(os.close, writing)
        os.write(writing, self.input[:9000].encode())
        self.start(stdin=reading)
        self.await_checkpoints()
        self.preempt()
        self.start(stdin=subprocess.DEVNULL)
        self.expect_status(1, "it has only the start of its standard input")
        self.leave_checkpoints()
        self.start(stdin=subprocess.DEVNULL)
        self.finish("resuming from the checkpoint")

    def test_a_slow_reader_loses_nothing_to_a_preemption(self) -> None:
        reading, writing = os.pipe()
        filling = b"\n" * fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, 4096)
        os.write(writing, filling)
        self.start(stdout=writing)
        os.close(writing)
        self.process_of(0)
        time.sleep(0.1)
        self.launcher.terminate()
        time.sleep(0.4)
        with open(reading, "rb") as pipe:
            (self.folder / "output").write_bytes(pipe.read()[len(filling) :])
        self.expect_status(75)
        self.resume("")


if __name__ == "__main__":
    unittest.main()
