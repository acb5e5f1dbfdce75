"""The cluster and the programs that the tests share."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import s3_server
from ray_cluster import Cluster, processes, wait_for

ROOT = Path(__file__).resolve().parents[3]
CASES = {
    "groups": ("cases/mpi/groups", []),
    "gray-scott": ("cases/hybrid/gray-scott", []),
    "long-run": ("checkpoint/long-run", ["--checkpoint"]),
}
SECONDS = 150


def prefix() -> Path:
    return Path(shutil.which("hpcm-run") or "").resolve().parents[1]


def head_only() -> Path:
    return Path.home() / "submit"


def source(case: str) -> Path:
    return ROOT / "test" / "end-to-end" / CASES[case][0]


def program(case: str) -> Path:
    return head_only() / case / "app"


def build(*cases: str) -> None:
    for case in cases:
        tree, flags = str(program(case).parent), CASES[case][1]
        for command in (
            ["hpc-migrate", str(source(case)), "-o", tree, *flags],
            ["make", "-C", tree],
        ):
            result = subprocess.run(command, capture_output=True, text=True, check=False)
            assert result.returncode == 0, result.stdout + result.stderr


@cache
def cluster() -> Cluster:
    """Three nodes of two CPUs, which have neither our installation, nor UCX, nor the programs."""
    head_only().mkdir()
    # It settles while the first tests run.
    if s3_server.PROGRAM.exists():
        s3_server.start()
    listing = subprocess.check_output(["ldd", prefix() / "lib/libhpcm_ucx.so"], text=True)
    ucx = [Path(path) for path in re.findall(r"=> (\S*/libuc[mpst]\.so\S*)", listing)]
    assert ucx
    with ThreadPoolExecutor() as pool:
        building = pool.submit(build, *CASES)
        made = Cluster(hidden=[head_only(), prefix(), *ucx], with_dashboard=True)
        made.add(cpus=2, gpus=2)
        made.add(cpus=2, licence=1)
        made.add(cpus=2)
        building.result()
    return made


def job_processes() -> list[list[str]]:
    names = ("hpcm-run", "app", "keeper.py")
    return [words for _, words in processes() if any(Path(w).name in names for w in words[:4])]


def has_stepped() -> bool:
    """Whether long-run is in its loop, in the folder that an agent makes for its ranks."""
    logs = Path.home().glob("node*/hpcm-ray-*/*/work/steps.log")
    return any(log.read_text().count("\n") > 2 for log in logs)


class ClusterTest(unittest.TestCase):
    """After each test, no process, file or reservation of its jobs may be left."""

    def shared_cluster(self) -> Cluster:
        return cluster()

    def setUp(self) -> None:
        self.cluster = self.shared_cluster()
        self.folder = Path(tempfile.mkdtemp(dir=head_only()))
        self.addCleanup(self.check_nothing_is_left)

    def check_nothing_is_left(self) -> None:
        def left() -> list[object]:
            folders = [head_only(), *(node.folder for node in self.cluster.nodes)]
            files = [path for folder in folders for path in folder.glob("hpcm-*")]
            states = ("CREATED", "PENDING", "RESCHEDULING")
            groups = [group for state in states for group in self.cluster.groups(state)]
            return [*job_processes(), *files, *groups]

        try:
            wait_for("the job to be gone", lambda: not left(), 30)
        except TimeoutError:
            self.fail(f"left behind: {left()}")

    def start(self, *words: str | Path, **settings: str) -> "subprocess.Popen[str]":
        job = subprocess.Popen(
            ["hpcm-run", "--on", "ray", *self.cluster.avoiding, *map(str, words)],
            cwd=self.folder,
            env=os.environ
            | {"RAY_ADDRESS": self.cluster.address, "TMPDIR": str(head_only())}
            | settings,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.addCleanup(job.__exit__, None, None, None)
        self.addCleanup(job.kill)
        return job

    def finish(self, job: "subprocess.Popen[str]", status: int = 0) -> tuple[str, str]:
        output, errors = job.communicate(timeout=SECONDS)
        self.assertEqual(job.returncode, status, output + errors)
        return output, errors

    def lines(self, *words: str | Path, **settings: str) -> list[str]:
        """The sorted output of a job that succeeds."""
        return sorted(self.finish(self.start(*words, **settings))[0].splitlines())
