"""Runs every device test on a GPU, and times migrated kernels against native CUDA.

It needs no LLVM where `--prepare` has done the migrations beforehand.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from commands import run
from device_paths import check_paths

ROOT = Path(__file__).resolve().parents[2]
KERNELS = "benchmarks/kernels"
EXCHANGES = Path("benchmarks/device_buffers/exchanges.cu")
SKIPPED = 77
TARGET = 1.01
# How many times as fast as staging by hand a message between device buffers should be.
LEAST_GAIN = 2
# What a prepared folder needs beside the programs.
CARRIED = (
    *("api", "runtime", "tools/hpcm-cc", "tools/hpcm-run", "scripts/test-gpu"),
    *("test/end-to-end/on_gpu.py", "test/end-to-end/commands.py"),
    "test/end-to-end/device_paths.py",
)


def present_gpu() -> str | None:
    if any(Path("/dev").glob("nvidia[0-9]*")):
        return "cuda"
    return "hip" if Path("/dev/kfd").exists() else None


def cases() -> list[Path]:
    """The folders, relative to the root, of the end-to-end cases that have kernels."""
    sources = [*ROOT.glob("test/end-to-end/cases/*/*/*.cu"), *ROOT.glob("examples/*/*.cu")]
    return sorted({source.parent.relative_to(ROOT) for source in sources})


def migrate(folders: list[Path], output: Path) -> None:
    search = os.pathsep.join([str(ROOT / "build/bin"), os.environ["PATH"]])
    compiler = shutil.which("hpc-migrate", path=search)
    if not compiler:
        sys.exit("there is no hpc-migrate: where there is one, run test-gpu --prepare FOLDER")
    for folder in folders:
        (output / folder).parent.mkdir(parents=True, exist_ok=True)
        run(compiler, ROOT / folder, "-o", output / folder, "--for=cuda")


def prepare(folders: list[Path], output: Path) -> None:
    if output.exists():
        sys.exit(f"{output} exists already")
    migrate(folders, output / "migrated")
    for path in [*map(Path, CARRIED), *folders]:
        (output / path).parent.mkdir(parents=True, exist_ok=True)
        if (ROOT / path).is_dir():
            shutil.copytree(ROOT / path, output / path)
        else:
            shutil.copy(ROOT / path, output / path)
    print(f"Copy {output} to the GPU host, and run its scripts/test-gpu.")


def build_runtime(folder: Path) -> Path:
    # These take longer than `run` waits.
    for step in (
        ["-S", str(ROOT / "runtime"), "-B", str(folder), "-DHPCM_TESTS=OFF"],
        ["--build", str(folder), "-j", str(len(os.sched_getaffinity(0)))],
    ):
        if subprocess.run(["cmake", *step], stdout=subprocess.DEVNULL, check=False).returncode:
            sys.exit("the runtime did not build")
    return folder


def best_times(outputs: list[str]) -> dict[str, float]:
    """For each kernel, the least T of the lines `seconds T` that follow its name."""
    best: dict[str, float] = {}
    for name, text in re.findall(r"^(.+)\nseconds (\S+)", "".join(outputs), re.MULTILINE):
        best[name] = min(float(text), best.get(name, float(text)))
    assert best, "it printed no time"
    return best


def compare_times(native: list[str], migrated: list[str]) -> str:
    before, after = best_times(native), best_times(migrated)
    ratios = {name: after[name] / before[name] for name in before}
    text = ", ".join(f"{name} {ratio:.3f}" for name, ratio in ratios.items())
    assert max(ratios.values()) <= TARGET, f"time over native CUDA is above {TARGET}: {text}"
    return f"time over native CUDA: {text}"


@dataclass
class Host:
    """Each test returns what is worth saying, or raises AssertionError."""

    device: str
    migrated: Path
    scratch: Path
    rounds: int

    def start(self, *command: str | Path, folder: Path | None = None) -> str:
        targets = {"HPCM_HIP_ARCH": os.environ.get("HPCM_HIP_ARCH", "")}
        return run(*command, folder=folder, device=self.device, settings=targets).stdout

    def case(self, case: Path) -> str:
        folder = self.scratch / case
        shutil.copytree(self.migrated / case, folder)
        self.start("make", folder=folder)
        expectations = sorted(folder.glob("expected.*.txt"))
        assert expectations, "it has no expected.N.txt"
        for file in expectations:
            printed = self.start("hpcm-run", "-n", file.name.split(".")[1], "./app", folder=folder)
            assert printed == file.read_text(), f"{file.name} differs from:\n{printed}"
        if case.name != "device-buffers":
            return ""

        def start(ranks: str, settings: dict[str, str]) -> tuple[str, str]:
            strict = settings | {"HPCM_CPU_STRICT": "1"}
            result = run("hpcm-run", "-n", ranks, "./app", folder=folder, settings=strict)
            return result.stdout, result.stderr

        missed = check_paths(folder, start)
        return f"closed here: {', '.join(missed)}" if missed else "on every path"

    def exchanges(self) -> str:
        program = self.scratch / "exchanges"
        self.start("hpcm-c++", "-O2", "-arch=native", self.migrated / EXCHANGES, "-o", program)
        outputs: dict[str, list[str]] = {"direct": [], "by-hand": []}
        for _ in range(self.rounds):
            for pattern in ("contiguous", "face", "allreduce"):
                for way, printed in outputs.items():
                    printed.append(self.start("hpcm-run", "-n", "2", program, pattern, way))
        direct, by_hand = map(best_times, outputs.values())
        gains = {name: by_hand[name] / direct[name] for name in direct}
        text = ", ".join(f"{name} {gain:.2f}" for name, gain in gains.items())
        assert self.device == "cpu" or min(gains.values()) >= LEAST_GAIN, (
            f"the gain over staging by hand is below {LEAST_GAIN}: {text}"
        )
        return f"gain over staging by hand: {text}"

    def launches(self) -> str:
        program = self.scratch / "launches"
        source = ROOT / "runtime/test/wrapper/launches.cu"
        self.start("hpcm-c++", "--extended-lambda", source, "-o", program)
        printed = self.start(program)
        assert printed == "done\n", printed
        return ""

    def launch_times(self) -> str:
        program, folder = self.scratch / "timed-launches", self.scratch / "profile"
        self.start("hpcm-c++", ROOT / "runtime/test/wrapper/timed_launches.cu", "-o", program)
        printed = self.start("hpcm-run", "-n", "1", "--profile", folder, program)
        assert printed == "done\n", printed
        profile = json.loads((folder / "profile.json").read_text())
        kernels = profile["lines" if self.device == "cpu" else "launches"]
        found = {line["name"]: line for line in kernels}
        short, long = found["spin<Short>"], found["spin<Long>"]
        assert short["calls"] == long["calls"] == 5, kernels
        assert not short.get("untimedCalls") and not long.get("untimedCalls"), kernels
        # The time of issuing them would be the same for both.
        ratio = long["seconds"] / short["seconds"]
        assert 3 < ratio < 30, f"ten times the work took {ratio:.1f} times as long"
        assert long["seconds"] < profile["seconds"], kernels
        return f"ten times the work took {ratio:.1f} times as long"

    def benchmark(self, source: Path) -> str:
        trees = {"hpcm-c++": self.migrated} | ({"nvcc": ROOT} if self.device == "cuda" else {})
        for compiler, tree in trees.items():
            flags = ["-O3", "-std=c++17", "-arch=native", "--extended-lambda"]
            self.start(compiler, *flags, tree / source, "-o", self.scratch / f"by-{compiler}")
        # In turn, so that a drift of the GPU's clock falls on both.
        outputs: dict[str, list[str]] = {compiler: [] for compiler in trees}
        for _ in range(self.rounds):
            for compiler, printed in outputs.items():
                printed.append(self.start(self.scratch / f"by-{compiler}"))
        if "nvcc" in outputs:
            return compare_times(outputs["nvcc"], outputs["hpcm-c++"])
        times = best_times(outputs["hpcm-c++"])
        return ", ".join(f"{name} {time:.3g} s" for name, time in times.items())


@dataclass
class Test:
    name: str
    run: Callable[[Host], str]
    # The folder that must have been migrated.
    folder: Path | None = None


def all_tests() -> list[Test]:
    sources = sorted(path.relative_to(ROOT) for path in (ROOT / KERNELS).glob("*.cu"))
    return [
        Test("launches", Host.launches),
        Test("launch-times", Host.launch_times),
        *(Test("/".join(case.parts[-2:]), partial(Host.case, case=case), case) for case in cases()),
        *(
            Test(f"benchmark/{path.stem}", partial(Host.benchmark, source=path), path.parent)
            for path in sources
        ),
        Test("benchmark/exchanges", Host.exchanges, EXCHANGES.parent),
    ]


def run_tests(tests: list[Test], host: Host) -> int:
    failed = 0
    for test in tests:
        try:
            print(f"passed  {test.name}  {test.run(host)}".rstrip(), flush=True)
        except (AssertionError, OSError, subprocess.TimeoutExpired) as problem:
            failed += 1
            print(f"FAILED  {test.name}  {problem}", flush=True)
    print(f"{len(tests) - failed} of {len(tests)} passed on {host.device}")
    return 1 if failed else 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="test-gpu", description=__doc__)
    parser.add_argument("--prepare", type=Path, metavar="FOLDER", help="write what a host needs")
    parser.add_argument("--device", choices=("cuda", "hip", "cpu"), default=present_gpu())
    parser.add_argument("--only", type=re.compile, default="", metavar="PATTERN")
    parser.add_argument("--rounds", type=int, default=5, help="runs of each benchmark")
    parser.add_argument("--runtime", type=Path, metavar="PREFIX", help="one that is built")
    arguments = parser.parse_args()
    tests = [test for test in all_tests() if arguments.only.search(test.name)]
    if not tests:
        parser.error("no test matches --only")
    folders = sorted({test.folder for test in tests if test.folder})
    if arguments.prepare:
        prepare(folders, arguments.prepare)
        return 0
    if arguments.device not in ("cpu", present_gpu() or ""):
        for test in tests:
            print(f"skipped {test.name}  there is no {arguments.device or 'cuda or hip'} GPU")
        return SKIPPED

    with tempfile.TemporaryDirectory() as temporary:
        scratch, migrated = Path(temporary), ROOT / "migrated"
        if not migrated.is_dir():
            migrated = scratch / "migrated"
            migrate(folders, migrated)
        prefix = arguments.runtime or build_runtime(scratch / "runtime")
        os.environ["PATH"] = f"{prefix.resolve() / 'bin'}{os.pathsep}{os.environ['PATH']}"
        return run_tests(tests, Host(arguments.device, migrated, scratch, arguments.rounds))


if __name__ == "__main__":
    sys.exit(main())
