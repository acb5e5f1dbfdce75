"""The copy of a checkpoint folder at a URI, when the copying is cut short."""

import sys
import tempfile
import unittest
from contextlib import suppress
from pathlib import Path
from typing import Any

from pyarrow.fs import LocalFileSystem
from ray_fixture import ROOT

sys.path.append(str(ROOT / "runtime" / "python"))
from hpcm_ray.lease import Lease  # noqa: E402
from hpcm_ray.storage import Mirror  # noqa: E402


class Failing:
    """A file system that takes so many calls, and no more."""

    def __init__(self, real: Any, calls: int) -> None:
        self.real, self.calls = real, calls

    def __getattr__(self, name: str) -> Any:
        self.calls -= 1
        if self.calls < 0:
            raise OSError("cut off")
        return getattr(self.real, name)


def checkpoint(number: int) -> set[str]:
    return {
        f"hpcm-checkpoint-{number}/{name}" for name in ("manifest", "rank-0.part", "rank-1.part")
    }


def fill(folder: Path, names: set[str]) -> None:
    for name in contents(folder) - names:
        (folder / name).unlink()
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)


def contents(folder: Path) -> set[str]:
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


class Storage(unittest.TestCase):
    def test_a_store_that_is_cut_off_anywhere_gives_only_whole_checkpoints(self) -> None:
        outcomes, files = set(), LocalFileSystem()
        for calls in range(30):
            with tempfile.TemporaryDirectory() as scratch:
                store, first, second = (
                    Path(scratch, name) for name in ("store", "first", "second")
                )
                fill(store, checkpoint(1) | {"notes.txt"})
                with Lease(files, str(store)) as lease:
                    mirror = Mirror(files, str(store), lease, first)
                    mirror.fetch()
                    fill(first, checkpoint(2) | {"hpcm-lock", "hpcm-partial-3/rank-0.part"})
                    mirror._store = Failing(files, calls)
                    with suppress(OSError):
                        mirror.update()
                    Mirror(files, str(store), lease, second).fetch()
                outcomes.add(frozenset(contents(second)))
                self.assertIn("notes.txt", contents(store))
        whole = [checkpoint(1), checkpoint(1) | checkpoint(2), checkpoint(2)]
        self.assertEqual(outcomes, set(map(frozenset, whole)))
