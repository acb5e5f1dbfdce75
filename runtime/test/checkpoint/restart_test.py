"""Lost ranks, preemptions, and the agreement on where to save."""

import os
import random
import re
import signal
import time
import unittest

from jobs import STEPS, JobTest, wait_until

RESTARTED = r"restart 1 of 3, from the checkpoint of iteration \d+"


class LostRanks(JobTest):
    def test_an_undisturbed_job_says_nothing(self) -> None:
        self.start()
        self.await_checkpoints(4)
        self.finish("^$")

    def test_a_killed_rank(self) -> None:
        self.ranks = 3
        self.start()
        self.await_checkpoints(2)
        self.lose(1)
        self.finish(r"rank 1 on \S+ was killed by signal 9 .*\nhpcm-run: " + RESTARTED)

    def test_a_killed_rank_behind_a_script_over_tcp(self) -> None:
        self.start("-x", "HPCM_TRANSPORT=tcp", "sh", "-c", '"$@"; exit $?', "sh")
        self.await_checkpoints()
        self.lose(0)
        self.finish(RESTARTED)

    def test_a_frozen_rank(self) -> None:
        self.start("-x", "HPCM_FREEZE_TIMEOUT=0.8")
        self.await_checkpoints()
        self.lose(1, signal.SIGSTOP)
        self.finish("is frozen.*\nhpcm-run: " + RESTARTED)

    def test_before_the_first_checkpoint(self) -> None:
        self.start(every="inf")
        wait_until(lambda: "step 8 " in self.output())
        self.lose(0)
        self.finish("restart 1 of 3, from the beginning")

    def test_the_restarts_run_out(self) -> None:
        self.start("--max-restarts", "1")
        self.await_checkpoints()
        self.lose(0)
        self.lose(1)
        self.expect_status(137, "no restart is left of 1.*\n.*rank 1 .* signal 9 .*\n$")
        self.resume()

    def test_kills_at_random_instants(self) -> None:
        self.arguments = ("1000", "large")
        chance = random.Random(9)
        self.start("--max-restarts", "8", every="0.001")
        for _ in range(8):
            self.process_of(0)
            time.sleep(chance.uniform(0, 0.06))
            self.lose(chance.randrange(2))
        self.finish("restart 8 of 8")
        self.assertNotIn("warning", self.errors())

    def test_the_programs_own_failure_is_final(self) -> None:
        for fault, status in ("abort", 7), ("exit", 9), ("assert", 134):
            self.start()
            self.await_checkpoints()
            (self.folder / "fault").write_text(fault)
            self.expect_status(status)
            self.assertNotIn("restart", self.errors())
            self.assertIn("rank 1 gives up", self.output())
            (self.folder / "fault").unlink()
        self.assertTrue(self.checkpoints())

    def test_a_failure_in_the_resumed_set_up_is_shown(self) -> None:
        self.leave_checkpoints()
        (self.folder / "fault").write_text("abort")
        self.start()
        self.expect_status(7, "held back as a repeat:\nrank 1 sets up\nrank 1 gives up\n")
        (self.folder / "fault").unlink()
        self.resume()

    def test_a_program_without_checkpoints(self) -> None:
        for status in 137, 143:
            self.start("-x", "FINGERPRINT=")
            self.await_error("was not migrated with --checkpoint")
            if status == 137:
                self.lose(1)
            else:
                self.launcher.terminate()
            self.expect_status(status)
            self.assertNotIn("restart 1", self.errors())
            self.assertEqual(list(self.store.iterdir()), [])


class Preemptions(JobTest):
    def test_of_the_launcher_of_a_rank_and_of_all(self) -> None:
        for targets in [-1], [1], [-1, 0, 1, -1]:
            self.start(every="inf")
            self.await_output()
            before = self.checkpoints()
            for process in [self.launcher.pid if t < 0 else self.process_of(t) for t in targets]:
                os.kill(process, signal.SIGTERM)
            self.expect_status(75, "preempted; the same command resumes from the checkpoint")
            self.assertNotEqual(self.checkpoints(), before)
        self.resume()

    def test_of_one_rank_in_the_middle_of_a_line(self) -> None:
        self.ranks = 1
        for _ in range(3):
            self.leave_checkpoints()
        self.resume()

    def test_in_the_set_up(self) -> None:
        (self.folder / "stay-in-set-up").touch()
        self.start()
        wait_until(lambda: self.output().count("sets up") == 2)
        self.launcher.terminate()
        self.expect_status(75, "resumes from the beginning")
        (self.folder / "stay-in-set-up").unlink()
        self.resume("resuming from the beginning")

    def test_after_the_loop(self) -> None:
        self.arguments = ("8",)
        (self.folder / "stay-after-loop").touch()
        self.start("-x", "HPCM_CHECKPOINT_TIMEOUT=0.1", every="inf")
        wait_until(lambda: self.output().count("ends with") == 2)
        self.launcher.terminate()
        self.expect_status(75, "no new checkpoint, since rank 0 is not in the loop")
        (self.folder / "stay-after-loop").unlink()
        self.resume("resuming from the beginning")

    def test_a_killed_launcher(self) -> None:
        self.start(every="0.1")
        self.await_checkpoints()
        self.await_output()
        # A kill between passing on a line and noting that would repeat the line.
        processes = [self.process_of(rank) for rank in range(self.ranks)]
        for process in processes:
            os.kill(process, signal.SIGSTOP)
        time.sleep(0.1)
        self.launcher.kill()
        self.resume()

    def test_ctrl_c_keeps_the_checkpoints(self) -> None:
        self.start()
        self.await_checkpoints()
        self.launcher.send_signal(signal.SIGINT)
        self.expect_status(130)
        self.start()
        self.await_error("resuming from the checkpoint")


class Agreement(JobTest):
    def survive(self, *arguments: str) -> None:
        self.arguments = arguments
        self.start("-x", "HPCM_OPTIMIZE=always")
        self.await_checkpoints(3)
        self.lose(1)
        self.finish(RESTARTED)

    def test_iterations_of_a_microsecond(self) -> None:
        self.ranks = 1
        self.arguments = ("600000", "quiet")
        self.leave_checkpoints()
        self.resume()

    def test_several_visits(self) -> None:
        self.arguments = (STEPS, "visits")
        self.start()
        wait_until(lambda: "step 48 " in self.output())
        self.preempt()
        self.resume()

    def test_many_kinds_of_traffic(self) -> None:
        self.ranks = 3
        self.survive("100", "varied")

    def test_a_deferred_call_spans_the_top_of_the_loop(self) -> None:
        self.survive(STEPS, "deferring")

    def test_only_some_iterations_have_no_message_in_flight(self) -> None:
        self.survive(STEPS, "mostly-straddling")
        iteration = re.findall(r"checkpoint of iteration (\d+)", self.errors())[0]
        self.assertEqual(int(iteration) % 5, 2)

    def test_a_message_is_always_in_flight(self) -> None:
        self.arguments = (STEPS, "straddling")
        self.start("-x", "HPCM_CHECKPOINT_TIMEOUT=0.1")
        self.await_error("no checkpoint could be taken in 16 tries")
        self.launcher.terminate()
        self.expect_status(75, r"rank \d sent in HPCM_Send at \S+ has not been received; the same")
        self.assertEqual(self.checkpoints(), [])
        self.resume("")

    def test_a_rank_stays_out_of_the_loop(self) -> None:
        self.arguments = (STEPS, "alone")
        (self.folder / "stay-after-loop").touch()
        script = 'test "$HPCM_RANK" = 1 && export NO_LOOP=1; exec "$@"'
        self.start("-x", "HPCM_CHECKPOINT_TIMEOUT=0.1", "sh", "-c", script, "sh")
        self.await_error("is waiting, since rank 1 is not in the loop")
        self.assertEqual(self.checkpoints(), [])

    def test_a_request_is_pending_from_the_set_up(self) -> None:
        self.arguments = (STEPS, "pending")
        self.start()
        self.await_error("first iteration, rank")
        self.assertEqual(self.checkpoints(), [])
        self.finish(r"has not completed a request from \S*stepping_rank.cpp")


if __name__ == "__main__":
    unittest.main()
