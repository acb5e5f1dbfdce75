"""hpcm-run under the `ray job` commands, through the cluster's dashboard."""

import json
import shutil
import subprocess
from pathlib import Path
from typing import Any
from urllib.request import urlopen

from ray_cluster import wait_for
from ray_fixture import SECONDS, ClusterTest, has_stepped, program

ON_RAY = "hpcm-run --on ray -n2 --cpus-per-rank=2"


class Jobs(ClusterTest):
    def setUp(self) -> None:
        super().setUp()
        self.upload = self.folder / "upload"
        self.upload.mkdir()

    def ray_job(self, verb: str, *words: str, status: int = 0) -> str:
        command = ["ray", "job", verb, f"--address={self.cluster.dashboard}", *words]
        result = subprocess.run(
            command, capture_output=True, text=True, timeout=SECONDS, check=False
        )
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result.stdout

    def submit(self, name: str, *words: str, status: int = 0) -> str:
        options = [f"--submission-id={name}", f"--working-dir={self.upload}"]
        return self.ray_job("submit", *options, *words, status=status)

    def state(self, path: str) -> Any:
        with urlopen(f"{self.cluster.dashboard}/api/jobs/{path}", timeout=SECONDS) as answer:
            return json.load(answer)

    def test_a_job_gives_its_output_and_status_and_says_what_ray_will_delete(self) -> None:
        # It is not executable, as after an upload to an older Ray.
        (self.upload / "app").write_text(
            "#!/bin/sh\necho $(hostname) $(cat input.txt) ${OMP_NUM_THREADS-unset}\n"
            "echo written > result.txt; sleep 0.5; exit 7\n"
        )
        (self.upload / "input.txt").write_text("shipped")
        command = f"{ON_RAY} --file input.txt --checkpoint-dir saved ./app"
        log = self.submit("fails", "--", *command.split(), status=1)
        self.assertRegex(log, r"\nnode\d shipped unset\nnode\d shipped unset\n")
        self.assertEqual(self.state("fails")["driver_exit_code"], 7)
        (result,) = Path.home().glob("ray/session_2*/*/working_dir_files/*/result.txt")
        self.assertIn(f"the files that the program writes may be lost in {result.parent}:", log)
        self.assertIn(f"the checkpoints may be lost in {result.parent}/saved:", log)

    def test_a_stopped_job_saves_and_resumes(self) -> None:
        shutil.copy(program("long-run"), self.upload)
        # With a URI there is one more process for Ray to signal.
        lasting = f"--wdir {self.folder} --checkpoint-dir {self.folder.as_uri()}/saved"
        words = ["--", "sh", "-c", f'exec {ON_RAY} {lasting} "$PWD/app" 5']
        patience = {"env_vars": {"RAY_JOB_STOP_WAIT_TIME_S": "60"}}
        self.submit("stopped", "--no-wait", f"--runtime-env-json={json.dumps(patience)}", *words)

        wait_for("the loop", has_stepped)
        self.assertIn("was stopped", self.ray_job("stop", "stopped"))
        self.assertIn("resumes from the checkpoint", self.state("stopped/logs")["logs"])
        self.check_nothing_is_left()

        log = self.submit("resumed", *words)
        self.assertRegex(log, r"from the checkpoint.*\nsteps 250 checksum 14d66eb7f319386e\n")
        self.assertNotIn("warning", log)
        steps = [line.split()[1] for line in (self.folder / "steps.log").read_text().splitlines()]
        self.assertEqual(steps, [str(step) for step in range(250)])
