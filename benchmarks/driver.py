#!/usr/bin/env python3
"""Times migrated programs beside MPICH, Open MPI and OpenMP. docs/benchmarks.md has the method."""

import argparse
import os
import statistics
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

import checkpoint_measures
import device_measures
import kernel_measures
import messaging_measures
import migration_measures
import optimize_measures
import profile_measures
import rack_measures
import ray_measures
from harness import SOURCES, BenchmarkError, Measure, Workshop

# A measure that this machine cannot make is None.
GROUPS: dict[str, Mapping[str, Callable[[Workshop], Measure | None]]] = {
    "messaging": messaging_measures.MEASURES,
    "rack": rack_measures.MEASURES,
    "kernels": kernel_measures.MEASURES,
    "device-buffers": device_measures.MEASURES,
    "migration": migration_measures.MEASURES,
    "optimize": optimize_measures.MEASURES,
    "profile": profile_measures.MEASURES,
    "checkpoint": checkpoint_measures.MEASURES,
    "ray": ray_measures.MEASURES,
}
MEASURES = {name: measure for group in GROUPS.values() for name, measure in group.items()}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "measures",
        nargs="*",
        metavar="MEASURE",
        help=f"{', '.join(GROUPS)}, or any of {', '.join(MEASURES)}; default all",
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
    chosen = arguments.measures or GROUPS
    arguments.measures = [name for word in chosen for name in GROUPS.get(word, [word])]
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
            made = {name: MEASURES[name](workshop) for name in arguments.measures}
            measures = {name: measure for name, measure in made.items() if measure}
            cores = len(os.sched_getaffinity(0))
            print(f"Median (least to most) of {arguments.rounds} runs, on {cores} processors")
            for measure in measures.values():
                measure.run(arguments.rounds)
                print(f"\n{measure.report()}", flush=True)
            kernels = [measures[name].ratio() for name in GROUPS["kernels"] if name in measures]
            if len(ratios := [ratio for ratio in kernels if ratio]) > 1:
                mean = statistics.geometric_mean(ratios)
                print(f"\nGeometric mean of {len(ratios)} kernels: {mean:.2f}x; the target is 1x")
        except BenchmarkError as error:
            print(f"benchmarks/run: error: {error}", file=sys.stderr)
            return 1
        finally:
            workshop.cleanup.close()
    return 0


if __name__ == "__main__":
    sys.exit(main())
