"""Runs clang-tidy in parallel, and skips each file that has passed with the same inputs.

A pass is remembered under a hash of the tool's version, its configuration, the flags and the
contents of every file that the unit reads. The checkout's own path is left out of the hash, so
that another clone finds it too.
"""

import argparse
import functools
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

TIDY = "clang-tidy-22"
ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Unit:
    file: Path
    directory: str
    compiler: str
    flags: tuple[str, ...]
    # The flags that load a precompiled header; `flags` includes its text as well.
    precompiled: tuple[str, ...]


def read_units(build: Path) -> dict[Path, Unit]:
    units = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        compiler, *flags = shlex.split(entry["command"])
        for option in ("-o", "-c"):
            at = flags.index(option)
            del flags[at : at + 2]
        precompiled = []
        if "-include-pch" in flags:
            at = flags.index("-include-pch") - 1
            precompiled = flags[at : at + 4]
            del flags[at : at + 4]
        file = Path(entry["file"]).resolve()
        units[file] = Unit(file, entry["directory"], compiler, tuple(flags), tuple(precompiled))
    return units


def run(command: list[str], directory: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, cwd=directory, capture_output=True, text=True, errors="replace", check=False
    )


def without_root(data: bytes) -> bytes:
    return data.replace(bytes(ROOT), b"ROOT")


@functools.cache
def hash_file(path: Path) -> str:
    return hashlib.sha256(without_root(path.read_bytes())).hexdigest()


def cache_key(unit: Unit, version: str) -> str | None:
    """None if the unit does not even preprocess, which clang-tidy will then report."""
    listing = run([unit.compiler, *unit.flags, "-M", "-MT", "unit", str(unit.file)], unit.directory)
    if listing.returncode != 0:
        return None
    names = shlex.split(listing.stdout.replace("\\\n", " "))[1:]
    inputs = [Path(unit.directory, name) for name in names]
    settings = [folder / ".clang-tidy" for folder in unit.file.parents]
    inputs += [Path(__file__).resolve(), *filter(Path.exists, settings)]
    parts = [version, *unit.flags, *(f"{path} {hash_file(path)}" for path in inputs)]
    return hashlib.sha256(without_root("\0".join(parts).encode())).hexdigest()


def tidy(unit: Unit, build: Path) -> subprocess.CompletedProcess[str]:
    command = [TIDY, "--quiet", f"--exclude-header-filter=^{build}/", str(unit.file), "--"]
    if unit.precompiled:
        # Faster, but the header may be missing or stale: so only a pass counts.
        result = run([*command, *unit.precompiled, *unit.flags], unit.directory)
        if result.returncode == 0:
            return result
    return run([*command, *unit.flags], unit.directory)


def check(unit: Unit, build: Path, cache: Path, version: str) -> str:
    key = cache_key(unit, version)
    if key and (cache / key).exists():
        return "cached"
    result = tidy(unit, build)
    if result.returncode != 0:
        print(result.stdout or result.stderr, end="", flush=True)
        return "failed"
    if key:
        (cache / key).touch()
    return "passed"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("files", type=Path, nargs="+")
    arguments = parser.parse_args()
    build, cache = arguments.build.resolve(), arguments.cache
    cache.mkdir(parents=True, exist_ok=True)

    known = read_units(build)
    files = [file.resolve() for file in arguments.files]
    units = [known[file] for file in files if file in known]
    for file in files:
        if file.suffix == ".cpp" and file not in known:
            print(f"not compiled by CMake, so not checked: {os.path.relpath(file)}")
    version = run([TIDY, "--version"], ROOT).stdout.strip().splitlines()[0]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        outcomes = list(pool.map(lambda unit: check(unit, build, cache, version), units))
    print(", ".join(f"{outcomes.count(name)} {name}" for name in ("passed", "cached", "failed")))
    return int("failed" in outcomes)


if __name__ == "__main__":
    sys.exit(main())
