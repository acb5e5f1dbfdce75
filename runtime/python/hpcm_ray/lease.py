"""Stands in for a lock on a checkpoint folder in a store, which has none.

A job holds the folder while its claim is there: an object that it writes once, and so cannot bring
back after another job has removed it. As a heartbeat, it keeps copying the claim to a second one.
Another job only looks whether the time of that copy changes, so no two clocks need agree.
"""

import os
import random
import secrets
import socket
import threading
import time
from contextlib import suppress
from typing import Any

from pyarrow import ArrowException, fs

# What starts with hpcm-lock is never taken for a part of the checkpoints, by any release.
_CLAIM = "hpcm-lock-claim-"
_BEAT = "hpcm-lock-beat-"
_SECONDS_PER_BEAT = 1
_SECONDS_TO_EXPIRE = 5


class LeaseError(OSError):
    """Another job has the folder."""


class Lease:
    """Entering takes the folder, or raises LeaseError."""

    def __init__(self, store: Any, root: str) -> None:
        self._store, self._root = store, root
        self._owner = secrets.token_hex(8)
        self._is_over = threading.Event()
        self._heart = threading.Thread(target=self._keep_beating, daemon=True)

    def __enter__(self) -> "Lease":
        self._store.create_dir(self._root)
        while not self._try_to_claim():
            time.sleep(random.random())
        self._heart.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._is_over.set()
        self._heart.join()
        # Then it expires.
        with suppress(OSError, ArrowException):
            self._remove(self._owner)

    def check(self) -> None:
        """Raises LeaseError if another job has taken this one for dead."""
        if not self._store.get_file_info(self._path(_CLAIM, self._owner)).is_file:
            raise LeaseError("another job has taken it over, so this one stores nothing more there")

    def _try_to_claim(self) -> bool:
        """Of two jobs that claim at once, at least one sees the other's claim, and withdraws."""
        self._outwait_others()
        with self._store.open_output_stream(self._path(_CLAIM, self._owner)) as claim:
            claim.write(f"process {os.getppid()} on {socket.gethostname()}".encode())
        if self._last_beats().keys() <= {self._owner}:
            return True
        self._remove(self._owner)
        return False

    def _outwait_others(self) -> None:
        first = last = self._last_beats()
        deadline = time.monotonic() + _SECONDS_TO_EXPIRE
        while first.keys() & last.keys() and time.monotonic() < deadline:
            time.sleep(0.25)
            last = self._last_beats()
            for owner in first.keys() & last.keys():
                if last[owner] not in (first[owner], None):
                    self._refuse_for(owner)
        for owner in first.keys() & last.keys():
            self._remove(owner)

    def _refuse_for(self, owner: str) -> None:
        """Returns if that job has just ended."""
        try:
            with self._store.open_input_stream(self._path(_CLAIM, owner)) as claim:
                holder = claim.read(200).decode(errors="replace")
        except FileNotFoundError:
            return
        raise LeaseError(f"it is in use by another job ({holder})")

    def _last_beats(self) -> dict[str, int | None]:
        """For each claim's owner. None before its first."""
        listing = self._store.get_file_info(fs.FileSelector(self._root))
        times = {each.base_name: each.mtime_ns for each in listing}
        owners = (name.removeprefix(_CLAIM) for name in times if name.startswith(_CLAIM))
        return {owner: times.get(_BEAT + owner) for owner in owners}

    def _keep_beating(self) -> None:
        while not self._is_over.is_set():
            # A copy is one request, where a write would queue behind an upload's parts.
            with suppress(OSError, ArrowException):
                self._store.copy_file(
                    self._path(_CLAIM, self._owner), self._path(_BEAT, self._owner)
                )
            self._is_over.wait(_SECONDS_PER_BEAT)

    def _remove(self, owner: str) -> None:
        for kind in (_CLAIM, _BEAT):
            with suppress(FileNotFoundError):
                self._store.delete_file(self._path(kind, owner))

    def _path(self, kind: str, owner: str) -> str:
        return f"{self._root}/{kind}{owner}"
