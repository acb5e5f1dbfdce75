"""Kills ranks and launchers at seeded random times. Each job must end as an undisturbed one."""

import argparse
import os
import random
import signal
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from commands import run

HERE = Path(__file__).parent
PREEMPTED = 75
SECONDS_FOR_A_JOB = 120


@dataclass
class Case:
    source: Path
    arguments: list[str]
    files: list[str]
    settings: dict[str, str] = field(default_factory=dict)
    make: list[str] = field(default_factory=list)


# Optimized, Gray-Scott would end before most kills.
SLOWLY = ["CXXFLAGS=-O0", "NVCCFLAGS=-O0"]
CASES = {
    "long-run": Case(HERE / "checkpoint/long-run", ["1"], ["steps.log"]),
    "gray-scott": Case(HERE / "cases/hybrid/gray-scott", [], [], make=SLOWLY),
    "strict": Case(HERE / "cases/hybrid/gray-scott", [], [], {"HPCM_CPU_STRICT": "1"}, SLOWLY),
}


def ranks_of(launcher: int) -> list[int]:
    tasks = Path(f"/proc/{launcher}/task").glob("*/children")
    children = [word for task in tasks for word in task.read_text().split()]
    return [int(each) for each in children if Path(f"/proc/{each}/exe").resolve().name == "app"]


def is_saving(folder: Path) -> bool:
    try:
        return any(folder.glob("saved/hpcm-partial-*/*.part"))
    except FileNotFoundError:
        return False


def strike(job: subprocess.Popen[bytes], folder: Path, dice: random.Random, span: float) -> str:
    """Says whom it has hit, and when. Nothing, if the job ended first."""
    time.sleep(dice.uniform(0, span))
    if dice.random() < 1 / 3:
        while not is_saving(folder) and job.poll() is None:
            pass
    choice, pick = dice.random(), dice.random()
    with suppress(OSError):
        ranks = ranks_of(job.pid) if job.poll() is None else []
        if not ranks:
            return ""
        moment = " during a save" if is_saving(folder) else ""
        if choice < 0.8:
            os.kill(ranks[int(pick * len(ranks))], signal.SIGKILL)
            return "rank" + moment
        job.send_signal(signal.SIGKILL if choice < 0.9 else signal.SIGTERM)
        job.wait(SECONDS_FOR_A_JOB)
        return ("launcher" if choice < 0.9 else "preemption") + moment
    return ""


def run_job(
    command: list[str], case: Case, folder: Path, dice: random.Random, span: float
) -> Counter[str]:
    strikes: Counter[str] = Counter()
    status = None
    while status != 0:
        with (folder / "output").open("ab") as output, (folder / "errors").open("ab") as errors:
            job = subprocess.Popen(
                command,
                cwd=folder,
                env=os.environ | case.settings,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
            )
        try:
            while job.poll() is None and strikes.total() < 4:
                strikes.update(filter(None, [strike(job, folder, dice, span)]))
            status = job.wait(SECONDS_FOR_A_JOB)
        finally:
            job.kill()
        if status not in (0, PREEMPTED, -signal.SIGKILL):
            raise AssertionError(f"status {status}:\n{(folder / 'errors').read_text()}")
    return strikes


def check(name: str, scratch: Path, kills: int, seed: int) -> None:
    case, tree = CASES[name], scratch / "tree"
    run("hpc-migrate", case.source, "-o", tree, "--checkpoint")
    run("make", "-j2", "-C", tree, *case.make)
    program = [str(tree / "app"), *case.arguments]
    start = time.monotonic()
    wanted = run("hpcm-run", "-n", "2", *program, folder=scratch, settings=case.settings).stdout
    seconds = time.monotonic() - start
    command = ["hpcm-run", "-n", "2", "--checkpoint-dir", "saved", "--max-restarts", "9"]
    command += ["--checkpoint-every", f"{seconds / 20:.4f}", *program]
    dice = random.Random(seed)
    strikes: Counter[str] = Counter()
    resumed = 0
    while strikes.total() < kills:
        folder = Path(tempfile.mkdtemp(dir=scratch))
        strikes += run_job(command, case, folder, dice, 0.7 * seconds)
        errors = (folder / "errors").read_text()
        resumed += errors.count("from the checkpoint")
        assert (folder / "output").read_text() == wanted, (folder / "output").read_text() + errors
        assert "warning" not in errors, errors
        for file in case.files:
            assert (folder / file).read_text() == (scratch / file).read_text(), errors
    print(f"{name}: {strikes.total()} kills, {resumed} resumed; {dict(sorted(strikes.items()))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--kills", type=int, default=6, help="for each case (default 6)")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    for name in arguments.cases:
        with tempfile.TemporaryDirectory() as scratch:
            check(name, Path(scratch), arguments.kills, arguments.seed)


if __name__ == "__main__":
    main()
