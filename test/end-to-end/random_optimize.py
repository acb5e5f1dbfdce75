"""Seeded random programs must print the same with `--optimize` as without it."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from commands import run
from random_scenarios.scenarios import generate
from run_case import SYSTEM_LAUNCHERS

REWRITES = ("fuse-reductions", "overlap", "unstage", "hoist-copy")
DEFAULT_COUNT = 4
VARIED_EVERY = 7
SECONDS_FOR_A_RUN = 60
# The programs' argument: sums of sevenths round, so their bits show the order of the additions.
ROUNDING = "7"
# Usage: SCRIPT PARITY ONE OTHER ARGUMENT...
BY_RANK = """rank=${HPCM_RANK:-${PMI_RANK:-$OMPI_COMM_WORLD_RANK}}
if [ $((rank % 2)) = "$1" ]; then program=$2; else program=$3; fi
shift 3
exec "$program" "$@"
"""
TCP = {"HPCM_TRANSPORT": "tcp"}
UNBUFFERED = {"HPCM_EAGER_LIMIT": "0"}
STRICT = {"HPCM_CPU_STRICT": "1"}


@dataclass
class Trial:
    """One seed's program. Each check raises AssertionError."""

    seed: int
    folder: Path
    options: argparse.Namespace
    remarks: Counter[str] = field(default_factory=Counter)

    def migrate(self, name: str, *options: str) -> None:
        said = run("hpc-migrate", self.folder / "source", "-o", self.folder / name, *options).stderr
        (self.folder / f"{name}.log").write_text(said)
        self.remarks.update(re.findall(r": remark: .*\[([\w-]+)\]$", said, re.MULTILINE))

    def build(self, tree: str, settings: dict[str, str] | None = None) -> set[str]:
        """Returns the warnings. A setting that the migration did not see turns the rewrites off."""
        is_varied = self.seed % VARIED_EVERY == VARIED_EVERY - 1
        defines = "DEFINES=" + "-DVARIANT" * is_varied
        result = run("make", defines, folder=self.folder / tree, settings=settings)
        assert is_varied or "migrate again" not in result.stderr, "the rewrites are off"
        return set(re.findall(r"warning\b.*", result.stderr))

    def output(self, launcher: str, ranks: int, words: list[str], mode: dict[str, str]) -> str:
        # A launcher that is asked to stop ends its ranks, and what they printed names the scenario.
        command = [
            "timeout",
            "-k",
            "5",
            str(SECONDS_FOR_A_RUN),
            *launcher.split(),
            "-n",
            str(ranks),
        ]
        script = '"$@" || echo "exit status $?"'
        result = run("sh", "-c", script, "sh", *command, *words, folder=self.folder, settings=mode)
        finished = Counter(re.findall(r"^(scenario_\d+) rank", result.stdout, re.MULTILINE))
        names = (f"scenario_{index}" for index in range(self.options.scenarios))
        stopped = next((name for name in names if finished[name] != ranks), "its end")
        failed = stopped != "its end" or "exit status" in result.stdout
        # Buffering would hide a deadlock that a rewrite had made.
        assert not failed and not result.stderr, (
            f"{f'in {stopped}, ' * failed}{describe(launcher, ranks, words, mode)}:\n"
            f"{result.stderr}{result.stdout[-200:] * failed}"
        )
        return result.stdout

    def expect(
        self, expected: str, launcher: str, ranks: int, words: list[str], mode: dict[str, str]
    ) -> None:
        printed = self.output(launcher, ranks, words, mode)
        wrong = set(printed.splitlines()) ^ set(expected.splitlines())
        names = sorted({line.split()[0] for line in wrong})
        assert not wrong, f"{', '.join(names)} differ: {describe(launcher, ranks, words, mode)}"

    def compare(self, launcher: str, suffix: str, modes: list[dict[str, str]]) -> None:
        plain, optimized = f"plain{suffix}/app", f"optimized{suffix}/app"
        for ranks in (2, 3, 4):
            expected = self.output(launcher, ranks, [plain, ROUNDING], {})
            for index, mode in enumerate(modes):
                mode = {"HPCM_OPTIMIZE": "always"} | mode
                mixed = ["sh", "by-rank", str((index + ranks) % 2), optimized, plain]
                for words in ([optimized], mixed):
                    self.expect(expected, launcher, ranks, [*words, ROUNDING], mode)
            for mode in ({}, {"HPCM_OPTIMIZE": "0"}) if ranks == 2 else ():
                self.expect(expected, launcher, ranks, [optimized, ROUNDING], mode)

    def compare_on_system_mpi(self, mpi: str, modes: list[dict[str, str]]) -> None:
        for tree in ("plain", "optimized"):
            self.copy(tree, f"{tree}-{mpi}")
            self.build(f"{tree}-{mpi}", {"HPCM_COMM": "mpi", "HPCM_MPICC": f"mpicc.{mpi}"})
        self.compare(SYSTEM_LAUNCHERS[mpi], f"-{mpi}", modes)

    def compare_with_original(self, mpi: str) -> None:
        self.copy("source", "original")
        makefile = self.folder / "original/Makefile"
        makefile.write_text(re.sub(r"\b(mpicc|mpicxx)\b", rf"\1.{mpi}", makefile.read_text()))
        self.build("original")
        for ranks in (2, 3, 4):
            expected = self.output(SYSTEM_LAUNCHERS[mpi], ranks, ["original/app"], {})
            self.expect(expected, "hpcm-run", ranks, ["plain/app"], {})

    def copy(self, tree: str, name: str) -> None:
        built = shutil.ignore_patterns("*.o", "app")
        shutil.copytree(self.folder / tree, self.folder / name, ignore=built)

    def check(self) -> None:
        program = generate(self.seed, self.options.scenarios)
        program.write(self.folder / "source")
        (self.folder / "by-rank").write_text(BY_RANK)
        self.migrate("plain")
        self.migrate("optimized", *["--optimize"] * (not self.options.original))
        added = self.build("optimized") - self.build("plain")
        assert not added, f"only the optimized tree has {sorted(added)}"
        has_device = program.language == "cu"
        modes = [{}, UNBUFFERED, TCP, TCP | UNBUFFERED]
        self.compare("hpcm-run", "", modes + [STRICT, STRICT | TCP | UNBUFFERED] * has_device)
        if self.options.system_mpi:
            self.compare_on_system_mpi(self.options.system_mpi, [{}] + [STRICT] * has_device)
        if self.options.original and not has_device:
            self.compare_with_original(self.options.original)

    def passes(self) -> bool:
        try:
            self.check()
        except (AssertionError, subprocess.TimeoutExpired) as problem:
            print(f"FAILED seed {self.seed}: {problem}", flush=True)
            if keep := self.options.keep:
                shutil.copytree(self.folder, keep / self.folder.name, dirs_exist_ok=True)
            return False
        finally:
            shutil.rmtree(self.folder)
        return True


def describe(launcher: str, ranks: int, words: list[str], mode: dict[str, str]) -> str:
    """A command that repeats the run, in the folder that `--keep` leaves."""
    settings = [f"{name}={value}" for name, value in mode.items()]
    return " ".join([*settings, launcher, "-n", str(ranks), *words])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="the first")
    parser.add_argument("--count", type=int, default=DEFAULT_COUNT, help="programs")
    parser.add_argument("--scenarios", type=int, default=40, help="in each program")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--keep", type=Path, metavar="DIR", help="where failed programs stay")
    parser.add_argument("--write", type=Path, metavar="DIR", help="only write the seed's program")
    parser.add_argument("--system-mpi", choices=SYSTEM_LAUNCHERS, help="also under HPCM_COMM=mpi")
    parser.add_argument(
        "--original",
        choices=SYSTEM_LAUNCHERS,
        help="test the generator: optimize nothing, and compare with the original under this MPI",
    )
    return parser.parse_args()


def main() -> int:
    options = parse_arguments()
    if options.write:
        generate(options.seed, options.scenarios).write(options.write)
        return 0
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.jobs) as pool:
        seeds = range(options.seed, options.seed + options.count)
        trials = [Trial(seed, Path(scratch, f"seed-{seed}"), options) for seed in seeds]
        passed = sum(pool.map(Trial.passes, trials))
    remarks = sum((trial.remarks for trial in trials), Counter[str]())
    counts = ", ".join(f"{remarks[name]} {name}" for name in REWRITES)
    print(f"{passed} of {len(trials)} programs passed, with {counts}")
    # Other seeds need not have every kind of program.
    is_default = options.seed == 0 and options.count >= DEFAULT_COUNT and not options.original
    if is_default and (unused := [name for name in REWRITES if not remarks[name]]):
        print(f"FAILED: nothing tested {', '.join(unused)}")
        return 1
    return 0 if passed == len(trials) else 1


if __name__ == "__main__":
    sys.exit(main())
