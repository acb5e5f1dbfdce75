"""What `--optimize` gains on a slow link, and what it costs on shared memory."""

import math
import re
import statistics
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import link_launchers
from harness import (
    SOURCES,
    BenchmarkError,
    Contender,
    DisagreementError,
    Measure,
    Workshop,
    execute,
)
from messaging_measures import peers
from slow_link import Link, slow_link

CASES = SOURCES.parent / "test/end-to-end/cases/optimize"
PLAIN = "without --optimize"
MOST_SLOWDOWN = 1.02


@dataclass(frozen=True)
class Run:
    """Both programs take these two arguments."""

    program: str
    iterations: int
    size: int

    def arguments(self) -> list[str]:
        return [str(self.iterations), str(self.size)]


def migrated(workshop: Workshop, name: str, *options: str) -> str:
    program = workshop.folder / "".join([name, *options])
    if not program.exists():
        tree = Path(f"{program}-migrated")
        execute([workshop.tools / "hpc-migrate", CASES / name, "-o", tree, *options])
        execute(
            [workshop.tools / "hpcm-cc", "-O2", tree / f"{name}.c", "-o", program, "-lm"],
            {"HPCM_DEVICE": "cpu", "HPCM_COMM": "ucx"},
        )
    return str(program)


def contenders(workshop: Workshop, run: Run, link: Link | None) -> list[Contender]:
    """The optimized program, the plain one, and the peers. With no link, on shared memory."""
    launcher = workshop.tools / "hpcm-run"
    ours = link_launchers.ours(link, launcher, 2) if link else [str(launcher), "-n", "2"]
    found = [
        Contender(name, [*ours, migrated(workshop, run.program, *options), *run.arguments()])
        for name, options in [("with --optimize", ["--optimize"]), (PLAIN, [])]
    ]
    found[1].own_target = MOST_SLOWDOWN
    source = CASES / run.program / f"{run.program}.c"
    for mpi in peers(workshop.mpi_prefixes):
        flags = ["-O2", *mpi.flags, "-Wl,--no-as-needed", "-lm"]
        if program := workshop.original(source, mpi.compiler, *flags):
            start = [mpi.launcher, *mpi.options("core"), "-n", "2"]
            start = link_launchers.peer(link, mpi, 2) if link else start
            settings = {} if link else mpi.settings(tcp=False)
            found.append(Contender(mpi.name, [*start, program, *run.arguments()], settings))
    return found


class Referee:
    """Demands the same results of every run, and that its messages took the link."""

    def __init__(self, run: Run, link: Link | None) -> None:
        self.run, self.link = run, link
        self.results: list[str] = []
        self.packets = (0, 0)

    def watch(self, contender: Contender) -> None:
        contender.prepare, contender.check = self.prepare, self.check

    def prepare(self) -> None:
        if self.link:
            self.packets = self.link.packets()

    def check(self, output: str) -> None:
        # The time comes on another stream, so it may land inside a line of results.
        text = re.sub(r"seconds \S+\n", "", output)
        results = re.findall(r"^(?:iteration|mean|heat|checksum|edge) .*", text, re.MULTILINE)
        self.results = self.results or results
        if not results or results != self.results:
            raise DisagreementError(
                "\n".join(["one run printed", output, "and one", *self.results])
            )
        if self.link:
            counts = zip(self.packets, self.link.packets(), strict=True)
            if (crossed := min(after - before for before, after in counts)) < self.run.iterations:
                raise BenchmarkError(f"only {crossed} packets crossed the link")


def measure(workshop: Workshop, run: Run, link: Link | None, gain: float, note: str) -> Measure:
    entered, referee = contenders(workshop, run, link), Referee(run, link)
    for contender in entered:
        referee.watch(contender)
    title = f"{run.program} {' '.join(run.arguments())}, {note}"
    return Measure(title, "seconds", float, entered, 1 / gain, shows_gain=link is not None)


@cache
def link_of(workshop: Workshop) -> Link | None:
    try:
        link = workshop.cleanup.enter_context(slow_link(workshop.folder))
        print(link.describe())
    except BenchmarkError as error:
        print(f"Leaving out the slow link: {error}", file=sys.stderr)
        return None
    return link


def seconds_of_a_step(workshop: Workshop, size: int, link: Link | None) -> float:
    run = Run("heat2d", 100, size)
    plain = next(each for each in contenders(workshop, run, link) if each.name == PLAIN)
    for _ in range(3):
        plain.run()
    return statistics.median(plain.seconds) / run.iterations


@cache
def balanced_heat(workshop: Workshop) -> tuple[Run, str]:
    """The size at which the plain program computes for as long as it waits for the link."""
    size, link = 1000, link_of(workshop)
    if not link:
        return Run("heat2d", 400, size), ""
    waiting = seconds_of_a_step(workshop, 16, link)
    # The time of a cell depends on which cache holds the grid, so one correction is not enough.
    for _ in range(2):
        size = round(size * math.sqrt(waiting / seconds_of_a_step(workshop, size, None)))
    computing = seconds_of_a_step(workshop, size, None)
    note = f"; a step computes for {computing * 1e3:.2f} ms and waits {waiting * 1e3:.2f} ms"
    return Run("heat2d", 400, size), note


def slow_krylov(workshop: Workshop) -> Measure | None:
    link = link_of(workshop)
    return measure(workshop, Run("krylov", 300, 200), link, 1.8, "slow link") if link else None


def slow_heat(workshop: Workshop) -> Measure | None:
    run, note = balanced_heat(workshop)
    link = link_of(workshop)
    return measure(workshop, run, link, 1.5, f"slow link{note}") if link else None


def local(run: Run | None, workshop: Workshop) -> Measure:
    run = run or balanced_heat(workshop)[0]
    return measure(workshop, run, None, 1 / MOST_SLOWDOWN, "shared memory")


MEASURES: dict[str, Callable[[Workshop], Measure | None]] = {
    "slow-krylov": slow_krylov,
    "slow-heat2d": slow_heat,
    "local-krylov": partial(local, Run("krylov", 200_000, 200)),
    "local-heat2d": partial(local, None),
    # So little work hides nothing of what the rewritten calls cost.
    "local-small-heat2d": partial(local, Run("heat2d", 200_000, 48)),
}
