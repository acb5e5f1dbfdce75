#!/usr/bin/env python3
"""Runs a program across a link with a delay, and times it. docs/benchmarks.md has the method."""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import link_launchers
from harness import SOURCES, BenchmarkError
from messaging_measures import peers
from slow_link import Link, slow_link

PEERS = dict(zip(("mpich", "openmpi"), peers([]), strict=True))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", choices=("hpcm", *PEERS), help="what the program was built for")
    parser.add_argument("program", nargs="+", metavar="-- PROGRAM ARGUMENT")
    parser.add_argument("-n", dest="ranks", type=int, default=2, help="ranks (default 2)")
    parser.add_argument("--delay", type=float, default=1, help="milliseconds each way (default 1)")
    parser.add_argument("--timeout", type=int, default=600, help="seconds (default 600)")
    parser.add_argument(
        "--build",
        type=Path,
        default=SOURCES.parent / "build",
        help="the build folder, or an installation's prefix (default: build)",
    )
    arguments = parser.parse_intermixed_args()
    if arguments.ranks < 2:
        parser.error("-n must be at least 2")
    if not 0 <= arguments.delay <= 10:
        parser.error("--delay must be from 0 to 10")
    arguments.launcher = arguments.build.resolve() / "bin" / "hpcm-run"
    if arguments.library in PEERS:
        arguments.launcher = PEERS[arguments.library].launcher
    if not shutil.which(arguments.launcher):
        parser.error(f"there is no {arguments.launcher}")
    return arguments


def run(link: Link, arguments: argparse.Namespace) -> int:
    if arguments.library in PEERS:
        launcher = link_launchers.peer(link, PEERS[arguments.library], arguments.ranks)
    else:
        launcher = link_launchers.ours(link, arguments.launcher, arguments.ranks)
    print(link.describe(), file=sys.stderr)
    packets, relay, start = link.packets(), link.relay_seconds(), time.perf_counter()
    limit = ["timeout", "--foreground", "--kill-after=5", str(arguments.timeout)]
    status = subprocess.run([*limit, *launcher, *arguments.program], check=False).returncode
    seconds = time.perf_counter() - start
    there, back = (after - before for before, after in zip(packets, link.packets(), strict=True))
    print(
        f"{seconds:.3f} s from launch to exit; {there} packets crossed one way and {back} the"
        f" other, for {(link.relay_seconds() - relay) / seconds:.1%} of a core",
        file=sys.stderr,
    )
    return status


def main() -> int:
    arguments = parse_arguments()
    try:
        with (
            tempfile.TemporaryDirectory(prefix="hpcm-link-") as folder,
            slow_link(Path(folder), arguments.delay / 1e3) as link,
        ):
            return run(link, arguments)
    except BenchmarkError as error:
        print(f"benchmarks/slow-link: error: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
