"""Holds a Ray cluster in a private network, and does there what ray_measures.py asks.

Each line of its input is a method's name and arguments in JSON. Each line of its output is the
result, and an error's text.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import ray
import ray_collectives
import turns
from harness import BenchmarkError, execute
from ray_cluster import Cluster, wait_for


class Head:
    def __init__(self) -> None:
        self.cluster = Cluster()
        for _ in range(3):
            self.cluster.add(cpus=1)
        os.environ["RAY_ADDRESS"] = self.cluster.address
        self.members: list[Any] = []

    def placed(self, command: list[str]) -> list[str]:
        options = self.cluster.avoiding if "--on=ray" in command else []
        return [command[0], *options, *command[1:]]

    def execute(self, command: list[str], environment: dict[str, str]) -> tuple[str, float]:
        start = time.perf_counter()
        return execute(self.placed(command), environment, 60), time.perf_counter() - start

    def take_turns(self, launches: list[turns.Launch], ranks: int) -> list[float | str]:
        return turns.take_turns([(self.placed(each), added) for each, added in launches], ranks)

    def collective(self, pattern: str, size: int) -> float:
        if not self.members:
            ray.init(log_to_driver=False, ignore_reinit_error=True)
            ray.cloudpickle.register_pickle_by_value(ray_collectives)
            member = ray.remote(ray_collectives.Member)
            for node in self.cluster.nodes[:2]:
                place = {f"node:127.0.0.{node.name.removeprefix('node')}": 0.01}
                self.members.append(member.options(num_cpus=0, resources=place).remote())
            group = self.cluster.nodes[-1].name
            joins = [each.join.remote(rank, group) for rank, each in enumerate(self.members)]
            ray.get(joins, timeout=120)
        calls = [each.measure.remote(pattern, size) for each in self.members]
        return float(ray.get(calls, timeout=60)[0])

    def recovery(self, launcher: str, program: str, freezes: bool) -> float:
        """From the loss of a node until long-run has logged a step that it had not come to."""
        self.members.clear()
        folder = Path(tempfile.mkdtemp(dir=Path.home()))
        options = ["--on=ray", "-n2", "--checkpoint-dir=saved", "--checkpoint-every=0.2"]
        command = [launcher, *options, *self.cluster.avoiding, program, "600"]
        with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as job:
            try:
                wait_for("a checkpoint", lambda: list(folder.glob("saved/hpcm-checkpoint-*")))
                victim = next(node for node in self.cluster.nodes if node.runs("app"))
                start = time.perf_counter()
                if freezes:
                    victim.signal(signal.SIGSTOP)
                else:
                    victim.kill()
                if not any("from the checkpoint" in line for line in job.stderr or []):
                    raise BenchmarkError("the job was not resumed")
                log = folder / "steps.log"
                reached = log.stat().st_size
                wait_for("a new step", lambda: log.stat().st_size > reached)
                seconds = time.perf_counter() - start
            finally:
                job.send_signal(signal.SIGINT)
            if "packing" in (errors := job.stderr.read() if job.stderr else ""):
                raise BenchmarkError(f"the job did not take the spare node:\n{errors}")
        self.cluster.remove(victim)
        self.cluster.add(cpus=1)
        return seconds


def main() -> None:
    # Whatever Ray prints must not get among the answers.
    with open(os.dup(1), "w") as answers:
        os.dup2(2, 1)
        head = Head()
        for line in sys.stdin:
            method, *arguments = json.loads(line)
            try:
                answer = [getattr(head, method)(*arguments), None]
            except (BenchmarkError, TimeoutError, ray.exceptions.RayError) as error:
                answer = [None, str(error)]
            print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main()
