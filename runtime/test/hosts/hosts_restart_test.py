"""Loses hosts, and compares what the job leaves with an uninterrupted run on one host."""

import contextlib
import fcntl
import signal
import subprocess
import tempfile
import time
from functools import cache
from pathlib import Path

from network import FEED, RANK, RUN, Host, NetworkTest, main, wait_until

INPUT = "".join(f"{number * number}\n" for number in range(400))
# More than a pipe holds, so that some is under way at each checkpoint.
STANDARD_INPUT = "".join(f"{7 * number:<499}\n" for number in range(400))


def files_in(folder: Path) -> dict[str, str]:
    return {str(p.relative_to(folder)): p.read_text() for p in folder.rglob("*") if p.is_file()}


@cache
def uninterrupted(ranks: int = 2) -> tuple[list[str], dict[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "input").write_text(INPUT)
        output = subprocess.check_output(
            [RUN, "-n", str(ranks), RANK, "loop"],
            cwd=folder,
            input=STANDARD_INPUT,
            text=True,
            timeout=30,
        )
        return sorted(output.splitlines()), files_in(Path(folder))


class RestartTest(NetworkTest):
    def setUp(self) -> None:
        super().setUp()
        (self.work / "input").write_text(INPUT)
        (self.root / "stdin").write_text(STANDARD_INPUT)
        (self.root / "slow").touch()

    def two_hosts(self, *options: str, shares: bool) -> list[Host]:
        hosts = [self.host(name, shares=shares) for name in "ab"]
        self.agents = [self.agent(host, *options) for host in hosts]
        return hosts

    def begin(self, *options: str, every: str = "0.02", path: str = "", **variables: str) -> None:
        saving = ["--checkpoint-dir", "saved", "--checkpoint-every", every, "--file", "input"]
        saving += ["-x", f"GATE={self.root}/slow"]
        self.start("-n", "2", *saving, *options, RANK, "loop", *path.split(), **variables)

    def await_steps(self) -> None:
        wanted = len(self.lines()) + 30
        wait_until(lambda: len(self.lines()) >= wanted)

    def await_checkpoint(self) -> None:
        self.await_steps()
        before = set(self.work.glob("saved/hpcm-checkpoint-*"))
        wait_until(lambda: set(self.work.glob("saved/hpcm-checkpoint-*")) - before)

    def finish(self, pattern: str, ranks: int = 2) -> None:
        (self.root / "slow").unlink()
        self.expect_status(0, pattern)
        lines, files = uninterrupted(ranks)
        self.assertEqual(self.lines(), lines)
        self.assertEqual(files_in(self.work), files)

    def test_dead_host_is_replaced(self) -> None:
        hosts = self.two_hosts(shares=True)
        self.begin()
        self.await_checkpoint()
        hosts[0].destroy()
        self.assertEqual(self.agent(self.host("apart", shares=False)).wait(10), 1)
        self.agent(self.host("c"))
        self.finish("(?s)rank 0 on a was lost.*1 of 3, from the checkpoint.*on apart is refused")

    def test_files_move_with_their_ranks(self) -> None:
        hosts = self.two_hosts(shares=False)
        self.begin("--engine-option", "pack-after=0")
        self.await_checkpoint()
        self.agent(spare := self.host("c", shares=False))
        self.await_checkpoint()
        hosts[0].signal("hpcm-run", signal.SIGKILL)
        wait_until(lambda: spare.processes("travelling_rank"))
        self.await_checkpoint()
        hosts[1].destroy()
        self.finish("restart 2 of 3, from the checkpoint.*\n.*packing 2 ranks")

    def test_frozen_host_before_any_checkpoint(self) -> None:
        hosts = self.two_hosts(shares=False)
        self.begin("--engine-option", "pack-after=0", every="inf", HPCM_FREEZE_TIMEOUT="1")
        self.await_steps()
        for name in ("hpcm-run", "travelling_rank"):
            hosts[1].signal(name, signal.SIGSTOP)
        self.finish("(?s)rank 1 on b .*has not responded.*from the beginning")

    def thaw_after_the_job(self, every: str, pattern: str) -> None:
        """The rank has no peer to wait for, and thaws before the agent that kills it."""
        host = self.host("a")
        self.agent(host)
        self.begin("-n", "1", every=every, HPCM_FREEZE_TIMEOUT="1")
        self.await_steps()
        if every != "inf":
            self.await_checkpoint()
        for name in ("hpcm-run", "travelling_rank"):
            host.signal(name, signal.SIGSTOP)
        # These stand for a rank that froze with the journal's lock, and just before a write.
        journal = (self.work / "saved/hpcm-journal/log").open("r+")
        self.addCleanup(journal.close)
        with contextlib.suppress(BlockingIOError):
            fcntl.lockf(journal, fcntl.LOCK_EX | fcntl.LOCK_NB)
        with (self.work / "log.0").open("a") as log:
            self.agent(self.host("b"))
            wait_until(lambda: "restart 1" in self.text("errors"))
            self.finish(pattern, ranks=1)
            log.write("stale\n")
        journal.close()
        host.signal("travelling_rank", signal.SIGCONT)
        time.sleep(0.2)
        host.signal("hpcm-run", signal.SIGCONT)
        wait_until(lambda: not host.processes("travelling_rank"))
        self.assertEqual(files_in(self.work), uninterrupted(1)[1])

    def test_thawed_host_changes_no_file(self) -> None:
        self.thaw_after_the_job("0.05", "from the checkpoint")

    def test_thawed_host_changes_no_file_of_a_fresh_start(self) -> None:
        self.thaw_after_the_job("inf", "from the beginning")

    def test_host_that_is_cut_off_kills_its_ranks(self) -> None:
        hosts = self.two_hosts(shares=True)
        self.begin("--engine-option", "pack-after=0", HPCM_FREEZE_TIMEOUT="1.5")
        self.await_checkpoint()
        hosts[1].unplug()
        self.assertEqual(self.agents[1].wait(10), 1)
        self.assertEqual(hosts[1].processes("travelling_rank"), [])
        self.finish("(?s)rank 1 on b .*has not responded.*from the checkpoint")

    def test_preempted_agent_ends_the_job(self) -> None:
        hosts = self.two_hosts("--rejoin", shares=False)
        self.begin(every="inf")
        self.await_steps()
        hosts[1].signal("hpcm-run", signal.SIGTERM)
        self.expect_status(75, "preempted; the same command resumes from the checkpoint")
        self.assertEqual(self.agents[1].wait(10), 75)
        here = [*FEED, RUN, "-n", "2", "--checkpoint-dir", "saved", RANK, "loop"]
        self.assertEqual(self.spawn(here, "errors").wait(10), 1)
        self.assertIn("carries the files of hosts that shared no folder", self.text("errors"))
        self.agent(self.host("c"))
        self.begin("--file", ".")
        self.finish("resuming from the checkpoint")

    def test_preemption_moves_the_job(self) -> None:
        hosts = self.two_hosts(shares=True)
        self.begin("--engine-option", "preemption=resume", "--max-restarts", "0", every="inf")
        self.await_steps()
        hosts[0].signal("travelling_rank", signal.SIGTERM)
        wait_until(lambda: "resuming" in self.text("errors"))
        self.await_steps()
        hosts[0].signal("hpcm-run", signal.SIGTERM)
        self.assertEqual(self.agents[0].wait(10), 75)
        self.agent(self.host("c"))
        self.finish("^(hpcm-run: preempted\nhpcm-run: resuming from the checkpoint .*\n){2}$")

    def test_agents_rejoin_a_new_coordinator(self) -> None:
        self.two_hosts("--rejoin", shares=False)
        self.begin("--engine-option", "preemption=resume")
        self.await_steps()
        self.coordinator.terminate()
        self.expect_status(75, "the same command resumes")
        self.begin()
        self.await_checkpoint()
        self.coordinator.kill()
        self.coordinator.wait()
        # The lines that a coordinator is writing when it is killed may come twice.
        self.begin()
        (self.root / "slow").unlink()
        self.expect_status(0, "resuming from the checkpoint")
        self.assertEqual((sorted(set(self.lines())), files_in(self.work)), uninterrupted())
        self.assertEqual([agent.wait(10) for agent in self.agents], [0, 0])

    def small_disk(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "none", folder], check=True)
        self.addCleanup(lambda: subprocess.run(["umount", "--lazy", str(folder)], check=True))

    def test_results_that_do_not_fit_leave_the_inputs(self) -> None:
        self.small_disk(self.work)
        (self.work / "input").write_text(INPUT)
        self.two_hosts(shares=False)
        results = "echo 0 > input; head -c 2000000 /dev/zero > result"
        script = f"./travelling_rank loop && if [ $HPCM_RANK = 1 ]; then {results}; fi"
        saving = ["--checkpoint-dir", "saved", "--checkpoint-every", "0.02"]
        inputs = ["--file", "input", "--file", RANK, "-x", f"GATE={self.root}/slow"]
        self.start("-n", "2", *saving, *inputs, "sh", "-c", script)
        self.await_checkpoint()
        (self.root / "slow").unlink()
        self.expect_status(1, "cannot bring back 'result' from b: No space left on device")
        self.assertEqual(self.text("work/input"), INPUT)
        self.assertNotEqual(list(self.work.glob("saved/hpcm-checkpoint-*")), [])

    def test_full_disk_at_the_coordinator(self) -> None:
        self.small_disk(saved := self.work / "saved")
        self.two_hosts(shares=False)
        self.begin()
        self.await_checkpoint()
        # It also takes the room that each older checkpoint leaves.
        with (saved / "ballast").open("wb", buffering=0) as ballast:
            while "cannot save" not in self.text("errors"):
                self.assertIsNone(self.coordinator.poll())
                with contextlib.suppress(OSError):
                    ballast.write(bytes(1 << 20))
                time.sleep(0.001)
        (saved / "ballast").unlink()
        self.finish("cannot save a checkpoint .*No space left on device")

    def test_file_outside_the_private_folder(self) -> None:
        self.two_hosts(shares=False)
        self.begin(path=f"{self.root}/log")
        self.expect_status(1, "about to change .*/log, which a restart on another host could not")
        self.assertFalse((self.root / "log").exists())

    def test_one_file_from_two_hosts_is_not_merged(self) -> None:
        hosts = self.two_hosts(shares=False)
        self.begin("--engine-option", "pack-after=0", path="log")
        self.await_checkpoint()
        hosts[1].destroy()
        self.expect_status(1, "on different hosts have each written their own .*/log")

    def test_one_file_from_two_ranks_is_not_saved(self) -> None:
        self.agent(self.host("a", shares=False), "--ranks", "2")
        self.begin(path="log")
        wait_until(lambda: "several ranks write" in self.text("errors"))
        self.assertEqual(list(self.work.glob("saved/hpcm-checkpoint-*")), [])


if __name__ == "__main__":
    main()
