"""Migrates one legacy program, builds it with its own build system, and checks what it prints.

On N ranks, `app` must print the case's `expected.N.txt`.
"""

import argparse
import json
import re
import shutil
import sys
import tempfile
from pathlib import Path

from commands import run, snapshot
from device_paths import check_paths
from optimization_markers import check_markers

SKIPPED = 77
# Each GPU's compiler, and what a program holds if it has code for that GPU.
GPUS = {"cuda": ("nvcc", b".nv_fatbin"), "hip": ("hipcc", b"amdgcn-amd-amdhsa--gfx")}
# Each launcher, kept to this host's shared memory and loopback device.
SYSTEM_LAUNCHERS = {
    "mpich": "mpiexec.mpich -launcher fork -localhost 127.0.0.1 -hosts 127.0.0.1"
    " -genv UCX_TLS sm,self -genv UCX_NET_DEVICES lo",
    "openmpi": "mpiexec.openmpi --allow-run-as-root --oversubscribe"
    " --mca pml ob1 --mca btl vader,self --mca oob_tcp_if_include lo",
}

DEFERRING = ({"HPCM_OPTIMIZE": "always"}, {"HPCM_TRANSPORT": "tcp"}, {"HPCM_OPTIMIZE": "0"})


def migrate(case: Path, output: Path, *options: str) -> None:
    before = snapshot(case)
    said = run("hpc-migrate", case, "-o", output, *options).stderr
    if "--optimize" in options:
        check_markers(case, output, said)
    assert snapshot(case) == before, "the migration changed the source"
    assert snapshot(output).keys() == before.keys(), "files were lost or added"
    summary = json.loads((output / "hpcm-report.json").read_text())["summary"]
    assert summary["complete"] and summary["calls"] > 0, summary


def build(
    output: Path, make: list[str], device: str = "cpu", settings: dict[str, str] | None = None
) -> Path:
    """Returns the folder that holds `app`."""
    if (output / "Makefile").exists():
        run("make", *make, folder=output, device=device, settings=settings)
        return output
    folder = output.parent / "build"
    # The cache alone must carry the settings to the compiler.
    cache = {"HPCM_DEVICE": device} | (settings or {})
    options = [f"-D{name}={value}" for name, value in cache.items()]
    run("cmake", "-S", output, "-B", folder, *options)
    run("make", *make, folder=folder)
    return folder


def check_second_migration(output: Path, again: Path, *options: str) -> None:
    run("hpc-migrate", output, "-o", again, *options)
    first, second = snapshot(output), snapshot(again)
    changed = [str(path) for path in first | second if first.get(path) != second.get(path)]
    assert not changed, f"migrating the output changed {changed}"


def check_libraries(program: Path, communicates: bool) -> None:
    libraries = " ".join(line.split()[0] for line in run("ldd", program).stdout.splitlines())
    assert not re.search(r"lib(mpi|open-pal|cuda|nv)", libraries), libraries
    assert "libucp" in libraries or not communicates, libraries


def check_runs(
    case: Path, output: Path, launcher: str = "hpcm-run", settings: dict[str, str] | None = None
) -> None:
    expectations = sorted(case.glob("expected.*.txt"))
    assert expectations, f"{case} has no expected.N.txt"
    for file in expectations:
        ranks = file.name.split(".")[1]
        printed = run(
            *launcher.split(), "-n", ranks, "./app", folder=output, settings=settings
        ).stdout
        assert printed == file.read_text(), f"{file} differs from:\n{printed}"


def check_strictly(case: Path, output: Path) -> None:
    for mode in ("1", "pages"):
        check_runs(case, output, settings={"HPCM_CPU_STRICT": mode})
    if case.parent.name != "hybrid":
        return

    def start(ranks: str, settings: dict[str, str]) -> tuple[str, str]:
        strict = settings | {"HPCM_CPU_STRICT": "1"}
        result = run("hpcm-run", "-n", ranks, "./app", folder=output, settings=strict)
        return result.stdout, result.stderr

    missed = check_paths(case, start)
    assert not missed or case.name != "device-buffers", f"these paths were not taken: {missed}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", type=Path)
    parser.add_argument("--make", action="append", default=[], help="an argument for make")
    parser.add_argument("--build-for", choices=GPUS, help="only compile and link, for this device")
    parser.add_argument("--system-mpi", choices=SYSTEM_LAUNCHERS, help="use HPCM_COMM=mpi")
    parser.add_argument("--optimize", action="store_true", help="and check the case's markers")
    arguments = parser.parse_args()
    case = arguments.case
    options = ["--optimize"] * arguments.optimize
    mpicc = arguments.system_mpi and f"mpicc.{arguments.system_mpi}"
    needed = GPUS[arguments.build_for][0] if arguments.build_for else mpicc
    if needed and not shutil.which(needed):
        print(f"skipped: there is no {needed}")
        return SKIPPED

    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "out")
        migrate(case, output, *options)
        if gpu := arguments.build_for:
            program = build(output, arguments.make, gpu) / "app"
            assert GPUS[gpu][1] in program.read_bytes(), "it holds no GPU code"
            return 0
        if mpicc:
            built = build(output, [], settings={"HPCM_COMM": "mpi", "HPCM_MPICC": mpicc})
            check_runs(case, built, SYSTEM_LAUNCHERS[arguments.system_mpi])
            return 0
        check_second_migration(output, Path(scratch, "again"), *options)
        built = build(output, arguments.make)
        communicates = any(b"mpi.h" in text for text in snapshot(case).values())
        check_libraries(built / "app", communicates)
        check_runs(case, built)
        # On shared memory the runtime would not defer.
        for settings in DEFERRING if arguments.optimize else ():
            check_runs(case, built, settings=settings)
        if any(case.rglob("*.cu")):
            check_strictly(case, built)
        if (built / "CTestTestfile.cmake").exists():
            run("ctest", "--no-tests=error", folder=built)

        # A re-run keeps the program, and gives the build nothing to do.
        linked = (built / "app").stat().st_mtime_ns
        run("hpc-migrate", case, "-o", output, *options)
        run("make", "app", *arguments.make, folder=built)
        assert (built / "app").stat().st_mtime_ns == linked, "the program was built again"
    return 0


if __name__ == "__main__":
    sys.exit(main())
