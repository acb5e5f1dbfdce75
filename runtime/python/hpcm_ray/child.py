"""What hpcm-run starts: `main(VERSION, DESCRIPTOR)`."""

import gc
import importlib
import os
import signal
import sys
import threading
import time
from contextlib import ExitStack, suppress
from types import FrameType

from hpcm_ray.channel import VERSION, Channel, Dismissed, JobError
from hpcm_ray.local import private_ray

_SECONDS_TO_CLEAN_UP = 20


def main(version: str, descriptor: str) -> None:
    channel = Channel(int(descriptor))
    _interrupt_on_dismissal(channel)
    with suppress(Dismissed):
        try:
            if version != VERSION:
                raise JobError(f"{os.path.dirname(__file__)} is of another release than hpcm-run")
            _serve(channel)
        except JobError as error:
            channel.send("error", str(error))
    signal.signal(signal.SIGUSR1, signal.SIG_IGN)
    # hpcm-run waits for this process, which would now search all of Ray's objects for garbage.
    gc.freeze()


def _serve(channel: Channel) -> None:
    """The first request gives this process its role."""
    request, place = channel.receive()
    if request == "fetch":
        _require("pyarrow")
        from hpcm_ray import storage

        storage.serve(channel, place)
        return
    with ExitStack() as stack:
        settings = {} if place else stack.enter_context(private_ray())
        _require("ray")
        from hpcm_ray import scheduler

        scheduler.serve(channel, place, settings)


def _require(package: str) -> None:
    try:
        importlib.import_module(package)
    except ImportError as error:
        raise JobError(
            f"{sys.executable} cannot import {package} ({error}); run 'pip install {package}', or "
            "put a python3 that has it first on PATH"
        ) from None


def _interrupt_on_dismissal(channel: Channel) -> None:
    """However long the main thread is waiting for a cluster, it must not outlive hpcm-run."""

    def interrupt(number: int, frame: FrameType | None) -> None:
        # If it has noticed by itself, it is cleaning up.
        if not isinstance(sys.exc_info()[1], Dismissed | JobError):
            raise Dismissed

    def watch() -> None:
        channel.await_dismissal()
        time.sleep(0.1)
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGUSR1)
        time.sleep(_SECONDS_TO_CLEAN_UP)
        os.killpg(0, signal.SIGKILL)

    signal.signal(signal.SIGUSR1, interrupt)
    threading.Thread(target=watch, daemon=True).start()
