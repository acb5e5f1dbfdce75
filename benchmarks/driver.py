#!/usr/bin/env python3
"""Times migrated programs beside MPICH, Open MPI and OpenMP. docs/benchmarks.md has the method."""

import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

SOURCES = Path(__file__).resolve().parent
OURS = "hpc-migrate"
TARGET = 1.25
SECONDS_FOR_A_COMMAND = 300
LARGE_MESSAGE = 4 << 20


class BenchmarkError(Exception):
    """A program could not be built or run."""


@dataclass
class Contender:
    name: str
    command: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    seconds: list[float] = field(default_factory=list)

    def run(self) -> None:
        output = execute(self.command, self.environment)
        found = re.search(r"^seconds (\S+)$", output, re.MULTILINE)
        if not found:
            raise BenchmarkError(f"{' '.join(self.command)} printed no time:\n{output}")
        self.seconds.append(float(found[1]))

    def median(self) -> float:
        return statistics.median(self.seconds)


@dataclass
class Measure:
    title: str
    unit: str
    from_seconds: Callable[[float], float]
    # Ours comes first.
    contenders: list[Contender]

    def run(self, rounds: int) -> None:
        """Contenders take turns, and turns at going first, so that a slow spell hits all alike."""
        for start in range(rounds):
            for turn in range(len(self.contenders)):
                self.contenders[(start + turn) % len(self.contenders)].run()

    def report(self) -> str:
        lines = [f"{self.title} ({self.unit})"]
        for contender in self.contenders:
            values = sorted(map(self.from_seconds, contender.seconds))
            lines.append(
                f"  {contender.name:<20}{self.from_seconds(contender.median()):>9.3f}"
                f"   ({values[0]:.3f} to {values[-1]:.3f})"
            )
        ours, *peers = self.contenders
        if not peers:
            return "\n".join([*lines, "  no peer is installed"])
        best = min(peers, key=Contender.median)
        ratio = ours.median() / best.median()
        verdict = "within" if ratio <= TARGET else "OVER"
        return "\n".join([*lines, f"  {ratio:.2f}x the time of {best.name}: {verdict} {TARGET}x"])


def execute(command: Sequence[str | Path], environment: dict[str, str] | None = None) -> str:
    words = [str(word) for word in command]
    try:
        result = subprocess.run(
            words,
            env={**os.environ, **(environment or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=SECONDS_FOR_A_COMMAND,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise BenchmarkError(f"{' '.join(words)}: {error}") from error
    if result.returncode != 0:
        raise BenchmarkError(f"{' '.join(words)} exited with {result.returncode}:\n{result.stdout}")
    return result.stdout


@dataclass
class Workshop:
    """Builds each program once, in a scratch folder."""

    tools: Path
    folder: Path
    built: dict[str, str | None] = field(default_factory=dict)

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
        name = f"{source.stem}-{compiler}"
        if name not in self.built:
            try:
                execute([compiler, *flags, source, "-o", self.folder / name])
                self.built[name] = str(self.folder / name)
            except BenchmarkError as error:
                reason = error if shutil.which(compiler) else "it is not installed"
                print(f"Leaving out {compiler}: {reason}", file=sys.stderr)
                self.built[name] = None
        return self.built[name]


def ping_pong(workshop: Workshop, size: int, tcp: bool) -> list[Contender]:
    """Every contender binds a rank to a core, and keeps to the loopback device."""
    source = SOURCES / "messaging" / "ping_pong.c"
    ours = workshop.migrated(source, "hpcm-cc", "-O2")
    contenders = [
        Contender(
            OURS,
            [str(workshop.tools / "hpcm-run"), "-n", "2", ours, str(size)],
            {"HPCM_TRANSPORT": "tcp" if tcp else "auto"},
        )
    ]
    if program := workshop.original(source, "mpicc.mpich", "-O2"):
        local = ["-launcher", "fork", "-localhost", "127.0.0.1", "-hosts", "127.0.0.1"]
        contenders.append(
            Contender(
                "MPICH",
                ["mpiexec.mpich", *local, "-bind-to", "core", "-n", "2", program, str(size)],
                {"UCX_NET_DEVICES": "lo", "UCX_TLS": "tcp,self" if tcp else "sm,self"},
            )
        )
    if program := workshop.original(source, "mpicc.openmpi", "-O2"):
        options = ["--allow-run-as-root", "--bind-to", "core"]
        contenders.append(
            Contender(
                "Open MPI",
                ["mpiexec.openmpi", *options, "-n", "2", program, str(size)],
                {
                    "OMPI_MCA_pml": "ob1",
                    "OMPI_MCA_btl": "tcp,self" if tcp else "vader,self",
                    "OMPI_MCA_btl_tcp_if_include": "lo",
                    "OMPI_MCA_oob_tcp_if_include": "lo",
                },
            )
        )
    return contenders


def latency(workshop: Workshop, tcp: bool) -> Measure:
    title = f"8-byte latency, {'TCP' if tcp else 'shared memory'}"
    return Measure(title, "microseconds", lambda time: time * 1e6, ping_pong(workshop, 8, tcp))


def bandwidth(workshop: Workshop, tcp: bool) -> Measure:
    title = f"4 MiB bandwidth, {'TCP' if tcp else 'shared memory'}"
    contenders = ping_pong(workshop, LARGE_MESSAGE, tcp)
    return Measure(title, "GB/s", lambda time: LARGE_MESSAGE / time / 1e9, contenders)


def triad(workshop: Workshop) -> Measure:
    folder = SOURCES / "triad"
    contenders = [Contender(OURS, [workshop.migrated(folder / "triad.cu", "hpcm-c++", "-O3")])]
    for compiler in ("g++", "clang++-22"):
        flags = ("-O3", "-march=native", "-fopenmp")
        if program := workshop.original(folder / "triad_openmp.cpp", compiler, *flags):
            contenders.append(Contender(f"OpenMP, {compiler}", [program]))
    return Measure("Triad on all cores", "milliseconds a pass", lambda time: time * 1e3, contenders)


MEASURES: dict[str, Callable[[Workshop], Measure]] = {
    "latency": lambda workshop: latency(workshop, tcp=False),
    "bandwidth": lambda workshop: bandwidth(workshop, tcp=False),
    "tcp-latency": lambda workshop: latency(workshop, tcp=True),
    "tcp-bandwidth": lambda workshop: bandwidth(workshop, tcp=True),
    "triad": triad,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "measures", nargs="*", metavar="MEASURE", help=f"any of {', '.join(MEASURES)}; default all"
    )
    parser.add_argument("--rounds", type=int, default=7, help="runs of each program (default 7)")
    parser.add_argument(
        "--build",
        type=Path,
        default=SOURCES.parent / "build",
        help="the build folder, or an installation's prefix (default: build)",
    )
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.measures if name not in MEASURES]:
        parser.error(f"unknown measure '{unknown[0]}'; choose from {', '.join(MEASURES)}")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if not (arguments.build / "bin" / "hpc-migrate").exists():
        parser.error(f"{arguments.build} has no bin/hpc-migrate; run scripts/build first")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory(prefix="hpcm-benchmarks-") as folder:
        workshop = Workshop(arguments.build.resolve() / "bin", Path(folder))
        try:
            measures = [MEASURES[name](workshop) for name in arguments.measures or MEASURES]
            cores = len(os.sched_getaffinity(0))
            print(f"Median (least to most) of {arguments.rounds} runs, on {cores} processors")
            for measure in measures:
                measure.run(arguments.rounds)
                print(f"\n{measure.report()}", flush=True)
        except BenchmarkError as error:
            print(f"benchmarks/run: error: {error}", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
