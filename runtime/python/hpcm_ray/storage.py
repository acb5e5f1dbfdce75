"""Keeps a checkpoint folder at a pyarrow.fs URI equal to a temporary one of this host."""

import ctypes
import os
import shutil
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path, PurePosixPath
from typing import Any

from pyarrow import ArrowException, fs

from hpcm_ray.channel import Channel, JobError, outlast_stop_signals
from hpcm_ray.lease import Lease

_PIECE = 8 << 20
_PASSING = ("hpcm-lock", "hpcm-partial-", "hpcm-stale-", "hpcm-damaged-", "hpcm-journal/scratch/")


def serve(channel: Channel, uri: str) -> None:
    outlast_stop_signals()
    with ExitStack() as stack:
        try:
            store, path = fs.FileSystem.from_uri(uri)
            root = path.rstrip("/")
            lease = stack.enter_context(Lease(store, root))
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="hpcm-checkpoints-"))
            mirror = Mirror(store, root, lease, Path(folder))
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

    def __init__(self, store: Any, root: str, lease: Lease, folder: Path) -> None:
        self._store, self._root, self._lease, self._folder = store, root, lease, folder
        # For each stored file, the state of its local copy when the two were equal.
        self._stored: dict[str, tuple[int, int, int] | None] = {}

    def fetch(self) -> None:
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
        """It checks the lease before each change, since it may have stalled after the last."""
        self._lease.check()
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
            self._lease.check()
            with suppress(FileNotFoundError):
                self._store.delete_file(f"{self._root}/{name}")
            del self._stored[name]
        tops = {name.partition("/")[0] for name in gone if "/" in name}
        for top in tops - {name.partition("/")[0] for name in names}:
            self._lease.check()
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
                # Here opening a file already changes it.
                self._lease.check()
                self._store.create_dir(path.rpartition("/")[0])
            self._stored[name] = None
            target = self._store.open_output_stream(path, compression=None)
            try:
                shutil.copyfileobj(source, target, _PIECE)
                target.flush()
            finally:
                self._publish(target)
        self._stored[name] = state

    def _publish(self, upload: Any) -> None:
        try:
            self._lease.check()
        except BaseException:
            # pyarrow cannot abort an upload, and completes one that is garbage. So this one leaks.
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(upload))
            raise
        upload.close()
