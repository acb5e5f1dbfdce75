"""Jobs that lose or gain a node."""

import signal
import subprocess
import tempfile
import time
from pathlib import Path

import s3_server
from ray_cluster import Node, wait_for
from ray_fixture import SECONDS, ClusterTest, has_stepped, head_only, program

# Each rank has a node to itself.
APART = ("-n2", "--cpus-per-rank=2")
FINISHED = "steps 50 checksum fcce66da68d9443b\n"
RESUMED = r"restart 1 of 3, from the checkpoint of iteration \d+"


class Faults(ClusterTest):
    def need_nodes(self, count: int) -> None:
        while len(self.cluster.nodes) > count:
            self.cluster.remove(self.cluster.nodes[0])
        while len(self.cluster.nodes) < count:
            self.cluster.add(cpus=2)

    def start_in_shared_folder(
        self, *options: str, **settings: str
    ) -> tuple["subprocess.Popen[str]", Node]:
        """Returns the job once it has a checkpoint, and a node that it runs on."""
        self.folder = Path(tempfile.mkdtemp(dir=Path.home()))
        saving = ["--checkpoint-dir=saved", "--checkpoint-every=0.1"]
        job = self.start(*APART, *saving, *options, program("long-run"), "1", **settings)
        wait_for(
            "a checkpoint",
            lambda: job.poll() is not None or list(self.folder.glob("saved/hpcm-checkpoint-*")),
        )
        if job.poll() is not None:
            self.fail(job.communicate())
        return job, self.busy_node()

    def busy_node(self) -> Node:
        return next(node for node in self.cluster.nodes if node.runs("app"))

    def check_steps(self) -> None:
        steps = [line.split()[1] for line in (self.folder / "steps.log").read_text().splitlines()]
        self.assertEqual(steps, [str(step) for step in range(50)])

    def test_1_a_killed_node_is_replaced_by_a_spare(self) -> None:
        self.need_nodes(3)
        job, victim = self.start_in_shared_folder()
        self.cluster.remove(victim)
        output, errors = self.finish(job)
        self.assertEqual(output, FINISHED)
        self.assertRegex(errors, RESUMED)
        self.assertNotIn("packing", errors)
        self.check_steps()

    def test_2_a_frozen_node_is_replaced_by_one_that_joins_on_demand(self) -> None:
        self.need_nodes(2)
        job, victim = self.start_in_shared_folder(
            "--engine-option=pack-after=inf", HPCM_FREEZE_TIMEOUT="3"
        )
        victim.signal(signal.SIGSTOP)
        (demand,) = wait_for("the demand", lambda: self.cluster.groups("PENDING"))
        self.assertEqual([bundle["CPU"] for bundle in demand["bundles"].values()], [2, 2])
        self.cluster.add(cpus=2)
        output, errors = self.finish(job)
        self.cluster.remove(victim)
        self.assertEqual(output, FINISHED)
        self.assertRegex(errors, RESUMED)
        self.check_steps()

    def test_3_a_node_that_shuts_down_leaves_its_ranks_to_the_survivor(self) -> None:
        self.need_nodes(2)
        job, victim = self.start_in_shared_folder("--engine-option=pack-after=0")
        victim.signal(signal.SIGTERM)
        output, errors = self.finish(job)
        self.cluster.remove(victim)
        self.assertEqual(output, FINISHED)
        self.assertRegex(errors, r"from the checkpoint of iteration \d+")
        self.assertIn("packing 2 ranks into room for 1", errors)
        self.check_steps()

    def test_4_object_storage_outlasts_the_launcher_and_a_node(self) -> None:
        if not s3_server.PROGRAM.exists():
            self.skipTest(f"there is no {s3_server.PROGRAM}")
        from pyarrow.fs import FileSelector

        self.need_nodes(2)
        command = [str(program("long-run")), "3"]
        expected = subprocess.check_output(
            ["hpcm-run", "-n2", *command],
            cwd=program("long-run").parent,
            text=True,
            timeout=SECONDS,
        )
        store = s3_server.store_with("jobs")

        def stored() -> set[str]:
            listing = store.get_file_info(FileSelector("jobs", recursive=True))
            return {each.path for each in listing if each.is_file}

        def manifests() -> set[str]:
            return {path for path in stored() if path.endswith("/manifest")}

        def newest_here() -> int:
            saved = head_only().glob("hpcm-checkpoints-*/hpcm-checkpoint-*")
            return max((int(path.name.rpartition("-")[2]) for path in saved), default=0)

        options = ["--checkpoint-dir", s3_server.uri("jobs/run"), "--cpus-per-rank=2"]
        options += ["--engine-option=pack-after=0"]
        job = self.start("-n2", *options, *command)
        wait_for("the loop", lambda: job.poll() is not None or has_stepped())
        job.terminate()
        before, _ = self.finish(job, 75)
        self.assertEqual(manifests(), {"jobs/run/hpcm-checkpoint-1/manifest"})

        job = self.start("-n", "1:8", "--checkpoint-every=0.2", *options, *command)
        wait_for("a later checkpoint", lambda: job.poll() is not None or newest_here() > 1)
        self.cluster.remove(self.busy_node())
        wait_for("its upload", lambda: len(manifests()) > 1)
        output, errors = self.finish(job)
        self.assertRegex(errors, "(?s)resuming from the checkpoint.*" + RESUMED)
        self.assertRegex(expected, "^steps 150 checksum")
        self.assertEqual(before + output, expected)
        self.assertEqual(stored(), {"jobs/ready"})

    def test_5_a_cluster_that_grows_gets_more_time(self) -> None:
        self.need_nodes(1)
        job = self.start("-n64", "true", HPCM_AGENT_TIMEOUT="8")
        assert job.stderr
        self.assertIn("hold 2 when idle", job.stderr.readline())
        time.sleep(2)
        before_growth = time.monotonic()
        self.cluster.add(cpus=2)
        self.assertIn("hold 4 when idle; to wait longer", self.finish(job, 1)[1])
        self.assertGreater(time.monotonic() - before_growth, 8)
