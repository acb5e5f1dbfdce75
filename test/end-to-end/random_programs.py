"""Seeded random MPI programs must print the same after migration as they do under MPICH."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from commands import run
from run_case import SKIPPED, SYSTEM_LAUNCHERS

SOURCE = Path(__file__).parent / "random" / "random_program.c"
MODES = [
    {"HPCM_TRANSPORT": transport, **limit}
    for transport in ("auto", "tcp")
    for limit in ({}, {"HPCM_EAGER_LIMIT": "0"}, {"HPCM_EAGER_LIMIT": "inf"})
]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3, help="for each rank count")
    parser.add_argument("--ranks", type=int, nargs="+", default=[2, 3, 5])
    arguments = parser.parse_args()
    if not shutil.which("mpicc.mpich"):
        print("skipped: there is no mpicc.mpich")
        return SKIPPED

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        run("mpicc.mpich", "-O1", SOURCE, "-o", folder / "original")
        run("hpc-migrate", SOURCE, "-o", folder / "out")
        run("hpcm-cc", "-O1", folder / "out" / SOURCE.name, "-o", folder / "migrated")
        for ranks in arguments.ranks:
            seeds = [str(1000 * ranks + offset) for offset in (1, arguments.seeds)]
            mpich = SYSTEM_LAUNCHERS["mpich"].split()
            expected = run(*mpich, "-n", str(ranks), folder / "original", *seeds).stdout
            assert len(expected.splitlines()) == ranks * arguments.seeds, expected
            for mode in MODES:
                ours = run("hpcm-run", "-n", str(ranks), folder / "migrated", *seeds, settings=mode)
                assert ours.stdout == expected, f"{mode}:\n{ours.stdout}\nMPICH:\n{expected}"
    return 0


if __name__ == "__main__":
    sys.exit(main())
