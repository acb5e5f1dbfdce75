"""Programs on a healthy cluster: where they run, with what, and how they end."""

import os
import signal

from ray_cluster import wait_for
from ray_fixture import ClusterTest, program, source

SPREAD = ("--placement", "spread")
CORES = "$(sed -n 's/^Cpus_allowed_list:.//p' /proc/self/status)"


class Placement(ClusterTest):
    def test_programs_print_their_expected_files_across_hosts(self) -> None:
        # A node holds two ranks of one CPU, or one of two.
        for case, ranks, cpus in [("groups", 5, 1), ("gray-scott", 2, 2)]:
            with self.subTest(case):
                job = self.start(f"-n={ranks}", f"--cpus-per-rank={cpus}", program(case))
                expected = (source(case) / f"expected.{ranks}.txt").read_text()
                self.assertEqual(self.finish(job), (expected, ""))

    def test_spread_ranks_get_files_and_variables_and_give_their_status(self) -> None:
        (self.folder / "input.txt").write_text("shipped")
        script = 'echo $(hostname) $(cat input.txt) "$GREETING"; sleep 0.5; exit 7'
        options = ["--file", "input.txt", "-x", "GREETING=a b", "--address", self.cluster.address]
        job = self.start("-n3", *SPREAD, *options, "sh", "-c", script, RAY_ADDRESS="127.0.0.1:9")
        output, errors = self.finish(job, 7)
        expected = [f"{node.name} shipped a b" for node in self.cluster.nodes]
        self.assertEqual(sorted(output.splitlines()), expected)
        self.assertRegex(errors, r"rank \d on node\d")

    def test_each_rank_has_its_own_gpu_and_core(self) -> None:
        script = f"echo $(hostname) $CUDA_VISIBLE_DEVICES {CORES} ${{OMP_NUM_THREADS-unset}}"
        lines = self.lines("-n2", "--gpus-per-rank=1", "sh", "-c", script)
        hosts, gpus, cores, threads = zip(*map(str.split, lines), strict=True)
        self.assertEqual((hosts, gpus, threads), (("node2",) * 2, ("0", "1"), ("unset",) * 2))
        self.assertEqual(len(set(map(int, cores))), min(2, len(os.sched_getaffinity(0))))

    def test_an_elastic_job_takes_what_another_leaves(self) -> None:
        script = f"echo $(hostname) {CORES} gpus=${{CUDA_VISIBLE_DEVICES-all}}; read line"
        first = self.start("-n1", "--resource=licence=1", "sh", "-c", script)
        assert first.stdout
        host, core, gpus = first.stdout.readline().split()
        self.assertEqual((host, gpus), ("node3", "gpus="))
        self.assertEqual(self.lines("-n", "2:64", "sh", "-c", "echo $HPCM_SIZE"), ["5"] * 5)

        if len(os.sched_getaffinity(0)) > 1:
            self.assertNotEqual(self.lines("-n1", "sh", "-c", f"echo {CORES}"), [core])

        waiting = self.start("-n1", "--resource=licence=1", "hostname")
        assert waiting.stderr
        self.assertIn("waiting for other work to leave room", waiting.stderr.readline())
        first.communicate("done\n")
        self.assertEqual(self.finish(waiting)[0], "node3\n")

    def test_a_request_that_can_never_fit_says_so(self) -> None:
        job = self.start("-n4", "--memory-per-rank=600M", "true", HPCM_AGENT_TIMEOUT="1")
        lack = "the cluster cannot fit 4 ranks of 1 CPU, 600 MiB: its nodes hold 3 when idle"
        self.assertEqual(
            self.finish(job, 1)[1],
            f"hpcm-run: {lack}; waiting up to 1 s (HPCM_AGENT_TIMEOUT) for it to grow\n"
            f"hpcm-run: error: {lack}; to wait longer for it to grow, set HPCM_AGENT_TIMEOUT\n",
        )

    def test_a_wrong_address_or_uri_is_an_error(self) -> None:
        _, errors = self.finish(self.start("-n1", "--address=127.0.0.1:9", "true"), 1)
        self.assertIn("cannot join the Ray cluster at '127.0.0.1:9'", errors)
        _, errors = self.finish(self.start("-n1", "--checkpoint-dir=no://me:hush@a/b", "true"), 1)
        self.assertIn("cannot keep checkpoints at 'no://a/b'", errors)
        self.assertNotIn("hush", errors)

    def test_ctrl_c_stops_the_ranks(self) -> None:
        job = self.start("-n2", *SPREAD, program("long-run"), "600")
        wait_for("the ranks", lambda: sum(node.runs("app") for node in self.cluster.nodes) == 2)
        job.send_signal(signal.SIGINT)
        self.finish(job, 130)

    def test_a_job_that_is_killed_while_it_waits_withdraws_its_demand(self) -> None:
        job = self.start("-n7", "true")
        wait_for("the demand", lambda: self.cluster.groups("PENDING"))
        job.kill()
        self.finish(job, -signal.SIGKILL)
