"""Builds contenders, runs them in turns, and reports their times."""

import os
import re
import resource
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

SOURCES = Path(__file__).resolve().parent
OURS = "hpc-migrate"
SECONDS_FOR_A_COMMAND = 300
SECONDS_FOR_A_RUN = 30
TIMED_OUT = 124


class BenchmarkError(Exception):
    """A program could not be built or run."""


class DisagreementError(BenchmarkError):
    """Two runs printed different results. Either may be wrong, so no time counts."""


@dataclass
class Contender:
    name: str
    command: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    # It is timed from launch to exit, and does not time itself.
    whole: bool = False
    # Finds its time in its output, which gives it in these units of seconds.
    time_pattern: str = r"^seconds (\S+)$"
    time_unit: float = 1.0
    # The most that our time over this one's should be, if it is not one of the peers.
    own_target: float | None = None
    time_limit: int = SECONDS_FOR_A_RUN
    # Called before each run, and not timed.
    prepare: Callable[[], object] = lambda: None
    # Given the output of each run. It raises BenchmarkError if the run must not count.
    check: Callable[[str], object] = lambda output: None
    seconds: list[float] = field(default_factory=list)
    has_failed: bool = False

    def run(self) -> None:
        self.prepare()
        start = time.perf_counter()
        output = execute(self.command, self.environment, self.time_limit)
        self.check(output)
        if self.whole:
            self.seconds.append(time.perf_counter() - start)
            return
        found = re.search(self.time_pattern, output, re.MULTILINE)
        if not found:
            raise BenchmarkError(f"{' '.join(self.command)} printed no time:\n{output}")
        self.seconds.append(float(found[1]) * self.time_unit)

    def median(self) -> float:
        return statistics.median(self.seconds)


@dataclass
class Measure:
    title: str
    unit: str
    from_seconds: Callable[[float], float]
    # Ours comes first.
    contenders: list[Contender]
    # The most that our time over the best peer's should be; None if they are not compared.
    target: float | None
    shows_memory: bool = False
    # For a measure whose every run takes minutes.
    most_rounds: int | None = None
    shows_gain: bool = False

    def run(self, rounds: int) -> None:
        """Contenders take turns, and turns at going first, so that a slow spell hits all alike."""
        for start in range(min(rounds, self.most_rounds or rounds)):
            running = [each for each in self.contenders if not each.has_failed]
            first = start % len(running)
            self.run_round(running[first:] + running[:first])
        self.contenders = [each for each in self.contenders if each.seconds]

    def run_round(self, contenders: list[Contender]) -> None:
        for contender in contenders:
            try:
                contender.run()
            except BenchmarkError as error:
                if contender is self.contenders[0] or isinstance(error, DisagreementError):
                    raise
                self.give_up_on(contender, error)

    @staticmethod
    def give_up_on(contender: Contender, reason: object) -> None:
        print(f"Giving up on {contender.name}: {reason}", file=sys.stderr)
        contender.has_failed = True

    def best_peer(self) -> Contender | None:
        peers = [each for each in self.contenders[1:] if each.own_target is None]
        return max(peers, key=lambda each: statistics.median(self.ratios_to(each)), default=None)

    def ratio(self) -> float | None:
        """Our time over that of the best peer."""
        best = self.best_peer()
        return statistics.median(self.ratios_to(best)) if best else None

    def ratios_to(self, other: Contender) -> list[float]:
        """One estimate or more of our time over its."""
        return [self.contenders[0].median() / other.median()]

    def report(self) -> str:
        runs = f"; {len(self.contenders[0].seconds)} runs" if self.most_rounds else ""
        lines = [f"{self.title} ({self.unit}{runs})"]
        for contender in self.contenders:
            values = sorted(map(self.from_seconds, contender.seconds))
            lines.append(
                f"  {contender.name:<26}{self.from_seconds(contender.median()):>10.3f}"
                f"   ({values[0]:.3f} to {values[-1]:.3f})"
            )
        others, best = self.contenders[1:], self.best_peer()
        bars = [(best, self.target)] if best and self.target else []
        bars += [(each, each.own_target) for each in others if each.own_target is not None]
        if not best:
            lines.append("  no peer is installed")
        for other, target in bars:
            ratios = self.ratios_to(other)
            ratio = statistics.median(ratios)
            spread = f" ({min(ratios):.2f} to {max(ratios):.2f})" if len(ratios) > 1 else ""
            verdict = f"{'within' if ratio <= target else 'OVER'} the target of {target:.3g}x"
            gain = f" ({1 / ratio:.2f}x as fast)" if self.shows_gain else ""
            lines.append(f"  {ratio:.2f}x{spread} the time of {other.name}{gain}: {verdict}")
        if self.shows_memory:
            kibibytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
            lines.append(f"  no process so far has held more than {kibibytes >> 10} MiB")
        return "\n".join(lines)


def execute(
    command: Sequence[str | Path],
    environment: dict[str, str] | None = None,
    seconds: int = SECONDS_FOR_A_COMMAND,
) -> str:
    words = [str(word) for word in command]
    # A launcher that is asked to stop ends its ranks; one that is killed may leave them spinning.
    result = subprocess.run(
        ["timeout", "--kill-after=5", str(seconds), *words],
        env={**os.environ, **(environment or {})},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    if result.returncode == TIMED_OUT:
        raise BenchmarkError(f"{' '.join(words)} did not end within {seconds} s")
    if result.returncode != 0:
        raise BenchmarkError(f"{' '.join(words)} exited with {result.returncode}:\n{result.stdout}")
    return result.stdout


@dataclass(eq=False)
class Workshop:
    """Builds each program once, in a scratch folder."""

    tools: Path
    folder: Path
    # Further installations of MPICH or Open MPI.
    mpi_prefixes: list[Path]
    built: dict[str, str | None] = field(default_factory=dict)
    # Ends what the measures have set up.
    cleanup: ExitStack = field(default_factory=ExitStack)

    def migrated(self, source: Path, wrapper: str, *flags: str) -> str:
        program = self.folder / source.stem
        if not program.exists():
            tree = self.folder / f"{source.stem}-migrated"
            execute([self.tools / "hpc-migrate", source.parent, "-o", tree])
            remarks = execute(
                [self.tools / wrapper, *flags, tree / source.name, "-o", program],
                {"HPCM_DEVICE": "cpu", "HPCM_COMM": "ucx"},
            )
            # A kernel that falls back on fibers says so here.
            print(remarks, end="", file=sys.stderr)
        return str(program)

    def original(self, source: Path, compiler: str, *flags: str) -> str | None:
        """None, with a note, if this machine cannot build the peer."""
        name = f"{source.stem}-{compiler.replace('/', '-')}"
        if name not in self.built:
            try:
                # conda's MPI wrappers would otherwise ask for conda's compiler.
                host = {"MPICH_CC": "gcc", "OMPI_CC": "gcc"}
                execute([compiler, *flags, source, "-o", self.folder / name], host)
                self.built[name] = str(self.folder / name)
            except BenchmarkError as error:
                reason = error if shutil.which(compiler) else "it is not installed"
                print(f"Leaving out {compiler}: {reason}", file=sys.stderr)
                self.built[name] = None
        return self.built[name]
