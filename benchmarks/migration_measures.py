"""The time that a migration takes, beside that of only parsing the same files."""

import os
import shlex
import shutil
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from harness import OURS, BenchmarkError, Contender, Measure, Workshop, execute
from synthetic_tree import write_tree

FILES = 200
GROWTH = 10
SECONDS_FOR_A_RUN = 600


@cache
def tree_of(folder: Path, count: int) -> tuple[Path, list[Path]]:
    root = folder / f"tree-{count}"
    return root, write_tree(root, count)


def migration(workshop: Workshop, name: str, count: int, *, afresh: bool) -> Contender:
    root, _ = tree_of(workshop.folder, count)
    output = workshop.folder / f"tree-{count}-{'first' if afresh else 'again'}"
    command = [str(workshop.tools / "hpc-migrate"), str(root), "-o", str(output)]
    settings = {"XDG_CACHE_HOME": str(workshop.folder / "cache")}
    contender = Contender(name, command, settings, whole=True, time_limit=SECONDS_FOR_A_RUN)
    if afresh:
        contender.prepare = partial(shutil.rmtree, output, ignore_errors=True)
    else:
        execute(command, settings, SECONDS_FOR_A_RUN)
    return contender


def syntax_check(workshop: Workshop) -> list[Contender]:
    """Clang with MPICH's and the toolkit's headers. It parses a CUDA file once for each side."""
    root, sources = tree_of(workshop.folder, FILES)
    listing = workshop.folder / "sources.txt"
    listing.write_text("\0".join(map(str, sources)))
    try:
        shown = shlex.split(execute(["mpicc.mpich", "-show"]))
        clang = ["clang-22", "-fsyntax-only", "-w", "--cuda-gpu-arch=sm_75", f"-I{root}"]
        clang += ["-DMPICH_SKIP_MPICXX", *(word for word in shown if word.startswith("-I"))]
        execute([*clang, next(source for source in sources if source.suffix == ".cu")])
    except BenchmarkError as error:
        print(f"Leaving out clang: {error}", file=sys.stderr)
        return []
    each = ["xargs", "-0", "-n1", f"-P{len(os.sched_getaffinity(0))}", "-a", str(listing)]
    name = "clang -fsyntax-only"
    return [Contender(name, each + clang, whole=True, time_limit=SECONDS_FOR_A_RUN)]


def first(workshop: Workshop) -> Measure:
    contenders = [migration(workshop, OURS, FILES, afresh=True), *syntax_check(workshop)]
    return Measure(f"First migration of {FILES} files", "seconds", float, contenders, 1.5)


def again(workshop: Workshop) -> Measure:
    contenders = [
        migration(workshop, "a re-run", FILES, afresh=False),
        migration(workshop, "the first run", FILES, afresh=True),
    ]
    return Measure("A re-run with no change", "seconds", float, contenders, 0.1)


def growth(workshop: Workshop) -> Measure:
    contenders = [
        migration(workshop, f"{count} files", count, afresh=True)
        for count in (GROWTH * FILES, FILES)
    ]
    title = f"{GROWTH} times the tree"
    return Measure(title, "seconds", float, contenders, GROWTH, shows_memory=True, most_rounds=1)


MEASURES: dict[str, Callable[[Workshop], Measure]] = {
    "first-migration": first,
    "re-run": again,
    "growth": growth,
}
