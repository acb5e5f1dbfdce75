"""Migrated programs under Slurm: started by srun, and by `hpcm-run --on slurm`."""

import os
import re
import signal
import time

import slurm_cluster
from engine_case import AWKWARD_WORDS, ECHO, Command, EngineCase, echoed
from hosts import Network, installed, isolate, wait_for
from programs import CHECKSUM, expected, program
from slurm_cluster import NODES, ask

ON_SLURM = ("hpcm-run", "--on", "slurm")
ON_BOTH_NODES = (*ON_SLURM, "--engine-option", "nodes=2")
ALLOCATED = ("salloc", "--quiet", "--nodes=2", "--ntasks=4")
SRUN = ("srun", "--mpi=pmix", "--nodes=2")


class UnderSrun(EngineCase):
    def test_programs_run_across_nodes(self) -> None:
        for name in ("groups", "gray-scott"):
            done = self.finish(*SRUN, "--ntasks=4", program(name))
            self.assertEqual(done.output, expected(name, 4))

    def test_a_rank_that_fails_ends_the_job(self) -> None:
        done = self.finish(*SRUN, program("scripted"), "abort", status=None)
        self.assertRegex(done.errors, "rank 1 on node2 called HPCM_Abort at .* with code 7")
        self.finish(*SRUN, program("scripted"), "early-exit", status=None)
        self.finish(*SRUN, "--kill-on-bad-exit", program("scripted"), "crash", status=None)

    def test_tasks_never_run_alone_without_pmix(self) -> None:
        for mpi in ("none", "pmi2"):
            done = self.finish("srun", f"--mpi={mpi}", "--ntasks=2", program("scripted"), status=1)
            self.assertEqual((done.output, done.errors.count("srun --mpi=pmix")), ("", 2))
        self.assertEqual(self.finish("srun", program("scripted")).output, "1 finished\n")


class InAnAllocation(EngineCase):
    def test_programs_run_across_nodes(self) -> None:
        for name in ("groups", "gray-scott"):
            done = self.finish(*ALLOCATED, *ON_SLURM, "-n", "4", program(name))
            self.assertEqual((done.output, done.errors), (expected(name, 4), ""))

    def test_a_profile_is_written(self) -> None:
        self.finish(*ALLOCATED, *ON_SLURM, "-n", "4", "--profile", "times", program("groups"))
        self.assertTrue(list((self.folder / "times").glob("*.html")))

    def test_a_range_takes_what_was_allocated(self) -> None:
        tell = 'echo "$HPCM_RANK/$HPCM_SIZE $HPCM_LOCAL_RANK $(hostname) $HPCM_AGENT_SECRET"'
        done = self.finish(*ALLOCATED, *ON_SLURM, "-n", "2:9", "sh", "-c", tell)
        places = [f"{rank}/4 {rank % 2} {NODES[rank // 2]} " for rank in range(4)]
        self.assertEqual(sorted(done.output.splitlines()), places)

    def test_more_ranks_than_fit_are_refused(self) -> None:
        done = self.finish(*ALLOCATED, *ON_SLURM, "-n", "5", "true", status=1)
        self.assertIn("srun has ended with status 1", done.errors)

    def test_a_killed_agent_is_replaced(self) -> None:
        job = self.start(
            *ALLOCATED,
            *ON_BOTH_NODES,
            *("-n", "2", "--checkpoint-dir", "saved", "--checkpoint-every", "0.1"),
            *(program("long-run"), "3"),
        )
        self.wait_for_step(15)
        rank = (self.folder / "pid.1").read_text().strip()
        with open(f"/proc/{rank}/stat") as status:
            os.kill(int(status.read().split()[3]), signal.SIGKILL)
        self.assertEqual(job.finish().output, CHECKSUM)
        self.assertIn("restart 1 of 3, from the checkpoint", job.errors)


class Submitted(EngineCase):
    def job_of(self, command: Command) -> str:
        return wait_for("the job", lambda: re.search(r"submitted Slurm job (\d+)", command.errors))[
            1
        ]

    def test_programs_run_across_nodes(self) -> None:
        for name in ("groups", "gray-scott"):
            done = self.finish(*ON_SLURM, "-n", "4", program(name))
            self.assertEqual(done.output, expected(name, 4))
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_failure_comes_back(self) -> None:
        done = self.finish(*ON_BOTH_NODES, "-n", "2", program("scripted"), "abort", status=7)
        self.assertRegex(done.errors, "hpcm-run: rank 1 on node2 called HPCM_Abort at .* code 7\n")

    def test_arguments_stay_text(self) -> None:
        comment = "a  \"b\" 'c' \\ #d $(e)"
        done = self.finish(
            *("env", "PASSED=$(x) '", *ON_SLURM, "-n", "1", "-x", "GIVEN=$y\n", "-x", "PASSED"),
            *("--engine-option", f"comment={comment}", "--memory-per-rank", "100M"),
            *("--cpus-per-rank", "2", "--placement", "pack", *ECHO, *AWKWARD_WORDS),
        )
        self.assertEqual(echoed(done.output), [*AWKWARD_WORDS, "$y\n", "$(x) '"])
        record = ask("scontrol", "show", "job", self.job_of(done))
        for setting in (f"Comment={comment}", "CPUs/Task=2", "MinMemoryCPU=50M"):
            self.assertIn(setting, record)

    def test_a_dry_run_prints_a_script_that_sbatch_runs(self) -> None:
        dry = (*ON_SLURM, "--dry-run", "--placement", "spread", "-n", "2")
        (self.folder / "job.sh").write_text(self.finish(*dry, program("groups")).output)
        job = self.finish("sbatch", "--parsable", "job.sh").output.strip()
        wait_for("the job", lambda: "JobState=COMPLETED" in ask("scontrol", "show", "job", job))
        self.assertIn("NumNodes=2", ask("scontrol", "show", "job", job))
        self.assertEqual((self.folder / f"hpcm-{job}.out").read_text(), expected("groups", 2))

    def test_what_cannot_be_done_is_refused(self) -> None:
        for words, status, message in (
            (("-n", "2", "--engine-option", "partition=none"), 1, "invalid partition"),
            (("-n", "1:2"), 2, "works inside an allocation"),
            (("-n", "1", "--engine-option", "output=x"), 2, "cannot set Slurm's --output"),
            (("-n", "1", "--engine-option", "comment=a\nb"), 2, "control character"),
        ):
            self.assertIn(message, self.finish(*ON_SLURM, *words, "true", status=status).errors)

    def test_a_job_that_waits_says_why(self) -> None:
        command = self.start(*ON_SLURM, "-n", "64", "true")
        wait_for("the reason", lambda: "is pending: PartitionConfig" in command.errors)
        command.process.terminate()
        self.assertIn("has ended as CANCELLED", command.finish(143).errors)

    def start_long_run(self, *options: str) -> tuple[Command, str]:
        saving = ("-n", "2", "--checkpoint-dir", "saved")
        command = self.start(*ON_BOTH_NODES, *options, *saving, program("long-run"), "3")
        self.wait_for_step(0)
        return command, self.job_of(command)

    def check_resumes(self, command: Command, job: str) -> None:
        # Slurm holds a requeued job back for a while.
        wait_for("the requeue", lambda: ask("squeue", "-h", "-j", job, "-o", "%T") == "PENDING\n")
        self.assertLess(len(self.steps()), 150)
        # Started within a second of its end, the job fails before its script runs.
        time.sleep(2)
        ask("scontrol", "update", f"JobId={job}", "StartTime=now")
        self.assertEqual(command.finish().output, CHECKSUM)
        self.assertIn("preempted; the same command resumes from the checkpoint", command.errors)
        self.assertEqual(self.steps(), list(range(150)))

    def preempt(self) -> None:
        self.start("srun", "--partition=urgent", "--ntasks=4", "true")

    def test_preemption_checkpoints_and_requeues(self) -> None:
        command, job = self.start_long_run()
        self.preempt()
        self.check_resumes(command, job)

    def test_a_job_requeues_itself_in_its_grace_time(self) -> None:
        command, job = self.start_long_run("--engine-option", "partition=graceful")
        self.preempt()
        self.check_resumes(command, job)

    def test_a_job_requeues_itself_before_its_time_limit(self) -> None:
        command, job = self.start_long_run()
        # What --signal=B:TERM does, though only at a half-minute tick.
        ask("scancel", "--batch", "--signal=TERM", job)
        self.check_resumes(command, job)

    def test_an_interrupt_cancels_the_job_for_good(self) -> None:
        command, job = self.start_long_run()
        command.process.send_signal(signal.SIGINT)
        self.assertEqual(command.finish(130).output, "")
        self.assertIn("JobState=CANCELLED", ask("scontrol", "show", "job", job))


if __name__ == "__main__":
    slurm = installed("slurm")
    isolate()
    network = Network()
    EngineCase.shared = network.folder
    network.run_tests(lambda: slurm_cluster.start(slurm, network))
