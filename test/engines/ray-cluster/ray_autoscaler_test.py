"""Jobs under Ray's own autoscaler. Usage: ray_autoscaler_test.py 1|2 [TEST...]"""

import subprocess
import sys
import tempfile
import unittest
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import private_network
from ray_cloud import SECONDS_IDLE, Cloud
from ray_cluster import Node, wait_for
from ray_fixture import ClusterTest, build, head_only, program


@cache
def cloud() -> Cloud:
    head_only().mkdir()
    with ThreadPoolExecutor() as pool:
        building = pool.submit(build, "long-run")
        made = Cloud(int(sys.argv[1]), [head_only()])
        building.result()
    return made


def busy_nodes() -> list[Node]:
    return [node for node in cloud().nodes if node.runs("app")]


class Autoscaler(ClusterTest):
    def shared_cluster(self) -> Cloud:
        return cloud()

    def test_1_a_range_grows_an_empty_cluster_which_shrinks_afterwards(self) -> None:
        # The least takes two nodes, which hold one more rank. It outlasts the idle timeout.
        lines = self.lines("-n", "3:64", "sh", "-c", f"sleep {SECONDS_IDLE + 2}; hostname")
        self.assertEqual(list(Counter(lines).values()), [2, 2])
        wait_for("the cluster to shrink", lambda: not cloud().ordered())

    def test_2_a_packed_job_moves_to_a_replacement_that_comes_late(self) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=Path.home()))
        options = ["--checkpoint-dir=saved", "--checkpoint-every=600", "--max-restarts=1"]
        options += ["--engine-option=pack-after=0"]
        job = self.start("-n4", *options, program("long-run"), "150")
        assert job.stderr
        wait_for("the ranks", lambda: len(busy_nodes()) == 2)
        survivor, victim = busy_nodes()
        # Version 1 may order a node too many, which would replace the victim at once.
        wait_for("spares to go", lambda: cloud().ordered() == {survivor.name, victim.name})
        cloud().is_delivering.clear()
        cloud().reclaim(victim)
        packing = next((line for line in job.stderr if "packing" in line), "")
        self.assertEqual(packing, "hpcm-run: packing 4 ranks into room for 2\n")
        wait_for("the packed ranks", lambda: busy_nodes() == [survivor] and self.steps())
        self.assertEqual(len(wait_for("an order", lambda: cloud().ordered() - {survivor.name})), 1)

        cloud().is_delivering.set()
        wait_for("the move", lambda: job.poll() is not None or len(busy_nodes()) == 2)
        self.assertIn(survivor, busy_nodes())
        done = len(self.steps())
        wait_for("more steps", lambda: len(self.steps()) > done + 5)
        job.terminate()
        self.assertRegex(
            self.finish(job, 75)[1],
            "saved, to move the ranks to more room\nhpcm-run: resuming from the checkpoint",
        )
        # Each step's line holds a sum over all ranks and all earlier steps.
        moved = self.steps()
        self.folder = Path(tempfile.mkdtemp(dir=head_only()))
        plain = ["hpcm-run", "-n4", str(program("long-run")), str(len(moved) / 50)]
        subprocess.run(plain, cwd=self.folder, stdout=subprocess.DEVNULL, check=True, timeout=90)
        self.assertEqual(moved, self.steps())

    def steps(self) -> list[str]:
        log = self.folder / "steps.log"
        return log.read_text().splitlines() if log.exists() else []


if __name__ == "__main__":
    private_network.enter()
    unittest.main(argv=[sys.argv[0], *sys.argv[2:]], verbosity=2, warnings="ignore")
