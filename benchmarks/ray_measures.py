"""Jobs that Ray has placed: their messages beside MPI's and Ray's own, their start and restart."""

import json
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any

from harness import OURS, SOURCES, BenchmarkError, Contender, Measure, Workshop, execute
from messaging_measures import Pattern, messaging_contenders
from turns import InTurns

TESTS = SOURCES.parent / "test"
sys.path.append(str(TESTS / "engines" / "ray-cluster"))
import private_network  # noqa: E402

WITH_TORCH = private_network.TOOLS / "torch" / "bin" / "python"
PATTERNS = {
    "latency": Pattern("8-byte latency", "ping-pong"),
    "bandwidth": Pattern("4 MiB bandwidth", "ping-pong", 4 << 20),
    "broadcast": Pattern("1 MiB broadcast", "broadcast", 1 << 20),
    "allreduce": Pattern("8-byte allreduce", "allreduce"),
    "large-allreduce": Pattern("1 MiB allreduce", "allreduce", 1 << 20),
}
TWO_ACTORS = """
import ray
ray.init()
@ray.remote(num_cpus=1)
class Empty:
    def start(self):
        pass
actors = [Empty.remote(), Empty.remote()]
ray.get([each.start.remote() for each in actors])
"""


@dataclass
class Head:
    """The process of ray_head.py."""

    process: "subprocess.Popen[str]"

    def ask(self, *request: object) -> Any:
        assert self.process.stdout
        print(json.dumps(request), file=self.process.stdin, flush=True)
        result, error = json.loads(self.process.stdout.readline() or '[0, "the cluster has ended"]')
        if error:
            raise BenchmarkError(error)
        return result


@dataclass
class OnCluster(Contender):
    time: Callable[[], float] = field(kw_only=True)

    def run(self) -> None:
        self.seconds.append(self.time())


@dataclass
class Limited(Measure):
    """Its target is a number of seconds."""

    def report(self) -> str:
        assert self.target
        verdict = "within" if self.contenders[0].median() <= self.target else "OVER"
        times = super().report().splitlines()[: 1 + len(self.contenders)]
        return "\n".join([*times, f"  {verdict} the target of {self.target:g} s"])


@cache
def head_of(workshop: Workshop) -> Head | None:
    python = WITH_TORCH
    if not python.exists():
        print("Leaving out Ray's collectives: run scripts/install-ray benchmark", file=sys.stderr)
        python = private_network.TOOLS / "python" / "bin" / "python"
    if reason := private_network.obstacle(python):
        print(f"Leaving out Ray: {reason}", file=sys.stderr)
        return None
    folder = Path(workshop.cleanup.enter_context(private_network.scratch_folder()))
    search = ["env", f"PYTHONPATH={Path(private_network.__file__).parent}"]
    process = subprocess.Popen(
        private_network.inside(*search, python, SOURCES / "ray_head.py"),
        env=private_network.prepare(folder, python),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )
    head = Head(workshop.cleanup.enter_context(process))
    head.ask("execute", ["true"], {})
    return head


def messaging(pattern: Pattern, workshop: Workshop) -> Measure | None:
    if not (head := head_of(workshop)):
        return None
    contenders = messaging_contenders(workshop, pattern, tcp=True)
    contenders[0].command.insert(1, "--on=ray")
    size = pattern.size
    if WITH_TORCH.exists():
        time = partial(head.ask, "collective", pattern.name, size)
        target = 0.2 if size == 8 else 1
        contenders.append(OnCluster("ray.util.collective", [], own_target=target, time=time))
    title = f"{pattern.title}, between Ray nodes"
    in_turns = partial(
        InTurns, contenders=contenders, target=1, run_together=partial(head.ask, "take_turns")
    )
    if pattern.name == "ping-pong" and size > 8:
        return in_turns(title, "GB/s", lambda seconds: size / seconds / 1e9)
    return in_turns(title, "microseconds", lambda seconds: seconds * 1e6)


def launch(workshop: Workshop) -> Measure | None:
    if not (head := head_of(workshop)):
        return None
    program = workshop.migrated(SOURCES / "messaging" / "patterns.c", "hpcm-cc", "-O2")
    command = [str(workshop.tools / "hpcm-run"), "--on=ray", "-n2", program, "launch", "8"]
    ours = OnCluster(OURS, [], time=lambda: head.ask("execute", command, {})[1])
    bare = ["python3", "-c", TWO_ACTORS]
    floor = OnCluster("two empty Ray actors", [], time=lambda: head.ask("execute", bare, {})[1])
    return Limited("Launch to exit, on two Ray nodes", "seconds", float, [ours, floor], 3)


def recovery(freezes: bool, workshop: Workshop) -> Measure | None:
    if not (head := head_of(workshop)):
        return None
    source, tree = TESTS / "end-to-end/checkpoint/long-run", workshop.folder / "long-run"
    execute([workshop.tools / "hpc-migrate", source, "-o", tree, "--checkpoint"])
    execute(
        [workshop.tools / "hpcm-c++", "-O2", tree / "long_run.cpp", "-o", tree / "app"],
        {"HPCM_DEVICE": "cpu", "HPCM_COMM": "ucx"},
    )
    time = partial(head.ask, "recovery", str(workshop.tools / "hpcm-run"), f"{tree}/app", freezes)
    title = f"Running again after a node {'freezes' if freezes else 'dies'}"
    ours = OnCluster(OURS, [], time=time)
    return Limited(title, "seconds", float, [ours], 25 if freezes else 15, most_rounds=3)


MEASURES: dict[str, Callable[[Workshop], Measure | None]] = {
    "ray-launch": launch,
    **{f"ray-{name}": partial(messaging, pattern) for name, pattern in PATTERNS.items()},
    "ray-death": partial(recovery, False),
    "ray-freeze": partial(recovery, True),
}
