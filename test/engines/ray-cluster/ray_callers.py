"""The ways into the engine: pip and a Ray program, and no cluster at all."""

import os
import shutil
import subprocess
import sys
import textwrap

from ray_cluster import processes, wait_for
from ray_fixture import SECONDS, ClusterTest, prefix, program, source


class Callers(ClusterTest):
    def python(self, script: str, **settings: str) -> "subprocess.Popen[str]":
        """The script starts connected to the cluster, of which its environment knows nothing."""
        start = f"import ray\nray.init({self.cluster.address!r}, log_to_driver=False)\n"
        caller = subprocess.Popen(
            [sys.executable, "-B", "-c", start + textwrap.dedent(script)],
            cwd=self.folder,
            env=os.environ | settings,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.addCleanup(caller.__exit__, None, None, None)
        self.addCleanup(caller.kill)
        return caller

    def test_the_installed_package_runs_a_step_of_a_pipeline(self) -> None:
        shutil.copytree(prefix() / "share/hpcm/python", self.folder / "package")
        install = ["install", "--no-index", "--no-deps", "--no-build-isolation", "--target=site"]
        subprocess.run(
            [
                sys.executable,
                "-m",
                "pip",
                "-q",
                "--disable-pip-version-check",
                *install,
                "./package",
            ],
            cwd=self.folder,
            timeout=SECONDS,
            check=True,
        )
        self.assertTrue((self.folder / "site/hpcm_ray/py.typed").exists())
        script = f"""
            import hpcm_ray, subprocess
            try:
                hpcm_ray.run(["sh", "-c", "echo $(hostname) $WORD $(cat); exit 3"], (1, 4),
                             resources={{"licence": 1}}, memory_per_rank=1 << 20,
                             env={{"WORD": "a=b"}}, input="typed", capture_output=True)
            except subprocess.CalledProcessError as error:
                print(error.returncode, error.stdout, end="", flush=True)
            hpcm_ray.run([{str(program("long-run"))!r}, "600"], 2)
        """
        caller = self.python(script, PYTHONPATH=str(self.folder / "site"))
        assert caller.stdout
        self.assertEqual(caller.stdout.readline(), "3 node3 a=b typed\n")
        wait_for("the ranks", lambda: any(node.runs("app") for node in self.cluster.nodes))
        # Neither hpcm-run nor a rank may outlive it.
        caller.kill()

    def test_without_a_cluster_it_starts_one_and_ends_it(self) -> None:
        def servers() -> int:
            return sum(words[0].endswith("/gcs_server") for _, words in processes())

        # A module of the user's must not be taken for Ray's.
        (self.folder / "ray.py").write_text("raise SystemExit(9)\n")
        script = f'{program("groups")} && if [ $HPCM_RANK = 0 ]; then echo "$HOME" >&2; fi'
        job = self.start(
            "-n2", "sh", "-c", script, RAY_ADDRESS="", RAY_OVERRIDE_RESOURCES='{"CPU":2}'
        )
        expected = (source("groups") / "expected.2.txt").read_text()
        self.assertEqual(self.finish(job), (expected, os.environ["HOME"] + "\n"))
        self.assertEqual(servers(), 1)
