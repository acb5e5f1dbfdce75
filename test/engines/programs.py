"""Migrates and builds the programs that the engines run, into ENGINE_TEST_PROGRAMS."""

import os
import shutil
import subprocess
from pathlib import Path

from hosts import CHECKOUT

END_TO_END = CHECKOUT / "test/end-to-end"
SOURCES = {
    "groups": END_TO_END / "cases/mpi/groups",
    "gray-scott": END_TO_END / "cases/hybrid/gray-scott",
    "long-run": END_TO_END / "checkpoint/long-run",
}
# What `long-run 3` prints on 2 ranks.
CHECKSUM = "steps 150 checksum 7e3f34e46e082341\n"


def folder() -> Path:
    return Path(os.environ["ENGINE_TEST_PROGRAMS"])


def program(name: str) -> Path:
    return folder() / name


def expected(name: str, ranks: int) -> str:
    return (SOURCES[name] / f"expected.{ranks}.txt").read_text()


def main() -> None:
    shutil.rmtree(folder(), ignore_errors=True)
    folder().mkdir(parents=True)
    settings = os.environ | {"HPCM_DEVICE": "cpu", "HPCM_COMM": "ucx", "MAKEFLAGS": ""}

    def run(*command: str | Path) -> None:
        subprocess.run(command, env=settings, check=True)

    for name, source in SOURCES.items():
        tree = folder() / "trees" / name
        run("hpc-migrate", source, "-o", tree, *["--checkpoint"] * (name == "long-run"))
        run("make", "-C", tree)
        (tree / "app").rename(program(name))
    run("hpcm-cc", CHECKOUT / "runtime/test/launcher/scripted_rank.c", "-o", program("scripted"))


if __name__ == "__main__":
    main()
