#!/usr/bin/env python3
"""Times migrated programs beside MPICH, Open MPI and OpenMP. docs/benchmarks.md has the method."""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import messaging_measures
from harness import OURS, SOURCES, BenchmarkError, Contender, Measure, Workshop


def triad(workshop: Workshop) -> Measure:
    folder = SOURCES / "triad"
    contenders = [Contender(OURS, [workshop.migrated(folder / "triad.cu", "hpcm-c++", "-O3")])]
    for compiler in ("g++", "clang++-22"):
        flags = ("-O3", "-march=native", "-fopenmp")
        if program := workshop.original(folder / "triad_openmp.cpp", compiler, *flags):
            contenders.append(Contender(f"OpenMP, {compiler}", [program]))
    unit = "milliseconds a pass"
    return Measure("Triad on all cores", unit, lambda seconds: seconds * 1e3, contenders, 1.25)


MEASURES: dict[str, Callable[[Workshop], Measure]] = {**messaging_measures.MEASURES, "triad": triad}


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
    parser.add_argument(
        "--mpi",
        type=Path,
        action="append",
        default=[],
        metavar="PREFIX",
        help="a further MPICH or Open MPI to compare with, such as a conda environment",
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
        workshop = Workshop(arguments.build.resolve() / "bin", Path(folder), arguments.mpi)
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
