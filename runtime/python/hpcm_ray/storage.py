"""Keeps a checkpoint folder at a pyarrow.fs URI equal to a temporary one of this host."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path, PurePosixPath

from pyarrow import ArrowException, fs

from hpcm_ray.channel import Channel, JobError

_PIECE = 8 << 20
_PASSING = ("hpcm-lock", "hpcm-partial-", "hpcm-stale-", "hpcm-damaged-", "hpcm-journal/scratch/")


def serve(channel: Channel, uri: str) -> None:
    with tempfile.TemporaryDirectory(prefix="hpcm-checkpoints-") as folder:
        try:
            mirror = Mirror(uri, Path(folder))
            mirror.fetch()
        except (OSError, ArrowException) as error:
            raise JobError(_public(f"cannot keep checkpoints at '{uri}': {error}", uri)) from None
        channel.send("fetched", folder)
        while channel.receive():
            try:
                mirror.update()
                channel.send("stored")
            except (OSError, ArrowException) as error:
                channel.send("error", _public(f"'{uri}': {error}", uri))


def _public(text: str, uri: str) -> str:
    """Without the credentials that the URI may hold."""
    scheme, _, rest = uri.partition("://")
    return text.replace(uri, f"{scheme}://{rest.partition('?')[0].rpartition('@')[2]}")


def _is_kept(name: str) -> bool:
    is_within = ".." not in PurePosixPath(name).parts
    return is_within and name.startswith("hpcm-") and not name.startswith(_PASSING)


def _is_manifest(name: str) -> bool:
    return name.startswith("hpcm-checkpoint-") and name.partition("/")[2] == "manifest"


class Mirror:
    """A store cannot rename, so a checkpoint's manifest is the last to come and the first to go."""

    def __init__(self, uri: str, folder: Path) -> None:
        self._store, root = fs.FileSystem.from_uri(uri)
        self._root = root.rstrip("/")
        self._folder = folder
        # For each stored file, the state of its local copy when the two were equal.
        self._stored: dict[str, tuple[int, int, int] | None] = {}

    def fetch(self) -> None:
        self._store.create_dir(self._root)
        listing = self._store.get_file_info(fs.FileSelector(self._root, recursive=True))
        names = [each.path[len(self._root) + 1 :] for each in listing if each.is_file]
        self._stored = dict.fromkeys(filter(_is_kept, names))
        for name in self._stored:
            top = name.partition("/")[0]
            if top.startswith("hpcm-checkpoint-") and f"{top}/manifest" not in self._stored:
                continue
            path = self._folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            with (
                self._store.open_input_stream(f"{self._root}/{name}", compression=None) as source,
                path.open("wb") as target,
            ):
                shutil.copyfileobj(source, target, _PIECE)
            self._stored[name] = self._state(name)

    def update(self) -> None:
        names = {
            os.path.relpath(os.path.join(parent, file), self._folder)
            for parent, _, files in os.walk(self._folder)
            for file in files
        }
        names = set(filter(_is_kept, names))
        for name in sorted(names, key=lambda name: (_is_manifest(name), name)):
            self._upload(name)
        # Without the job's identity, what is left of a finished job misleads no other.
        gone = sorted(
            self._stored.keys() - names,
            key=lambda name: (not _is_manifest(name), name != "hpcm-job"),
        )
        for name in gone:
            with suppress(FileNotFoundError):
                self._store.delete_file(f"{self._root}/{name}")
            del self._stored[name]
        tops = {name.partition("/")[0] for name in gone if "/" in name}
        for top in tops - {name.partition("/")[0] for name in names}:
            with suppress(FileNotFoundError):
                self._store.delete_dir(f"{self._root}/{top}")

    def _state(self, name: str) -> tuple[int, int, int]:
        status = (self._folder / name).stat()
        return status.st_ino, status.st_size, status.st_mtime_ns

    def _upload(self, name: str) -> None:
        try:
            state = self._state(name)
            if self._stored.get(name) == state:
                return
            source = (self._folder / name).open("rb")
        except FileNotFoundError:
            # A rank has pruned it from the journal.
            return
        path = f"{self._root}/{name}"
        with source:
            if self._store.type_name not in ("s3", "gcs"):
                self._store.create_dir(path.rpartition("/")[0])
            self._stored[name] = None
            with self._store.open_output_stream(path, compression=None) as target:
                shutil.copyfileobj(source, target, _PIECE)
        self._stored[name] = state
