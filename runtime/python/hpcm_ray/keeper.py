"""Runs one agent on a node: holds its cores, and removes its folder afterwards.

It is a script that needs only the standard library, since a node need not have this package. It
leaves Ray's process tree, so that it can clean up however the actor that started it dies.

Its argument is the JSON of a `node.Order`. A byte on its input kills the agent, and the end of the
input sends it SIGTERM. Its output is the agent's exit status, a newline, and its last messages.
"""

import ctypes
import errno
import itertools
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

SECONDS_TO_SAVE = 300


def claim_cores(claims: ExitStack) -> Iterator[int]:
    """Ray only counts CPUs, so jobs settle here who has which: by binding a name for each.

    The kernel frees a name when its holder dies. Cores are shared only when all are taken.
    """
    for layer in itertools.count():
        for core in sorted(os.sched_getaffinity(0)):
            claim = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM)
            try:
                claim.bind(f"\0hpcm-core-{core}-{layer}")
            except OSError as error:
                claim.close()
                if error.errno != errno.EADDRINUSE:
                    raise
            else:
                claims.enter_context(claim)
                yield core


def offer_libraries(spares: Path) -> None:
    """A node's own come first, since its UCX knows its network cards."""
    # Some hook into the process that loads them.
    if (child := os.fork()) == 0:
        for spare in list(spares.iterdir()):
            with suppress(OSError):
                ctypes.CDLL(spare.name)
                spare.unlink()
        os._exit(0)
    os.waitpid(child, 0)
    if any(spares.iterdir()):
        search = [str(spares), os.environ.get("LD_LIBRARY_PATH")]
        os.environ["LD_LIBRARY_PATH"] = ":".join(filter(None, search))


def obey(agent: "subprocess.Popen[bytes]") -> None:
    if not os.read(0, 1):
        agent.terminate()
        with suppress(subprocess.TimeoutExpired):
            agent.wait(SECONDS_TO_SAVE)
    agent.kill()


def keep(folder: Path, text: str) -> tuple[int, bytes]:
    order = json.loads(text)
    offer_libraries(folder / "lib")
    command = [str(folder / "hpcm-run"), "--agent", order["coordinator"]]
    command += ["--name", order["name"], "--scratch", str(folder)]
    with ExitStack() as claims, open(folder / "messages", "w+b") as messages:
        free = claim_cores(claims)
        for gpus, ranks in order["bundles"]:
            cores = ",".join(map(str, sorted(set(itertools.islice(free, order["cpus"])))))
            command += ["--rank", f"{cores}/{gpus}"] * ranks
        agent = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=messages, stderr=messages
        )
        # A node that shuts down signals every process, and this one must be the last to go.
        signal.signal(signal.SIGTERM, lambda number, frame: agent.terminate())
        threading.Thread(target=obey, args=[agent], daemon=True).start()
        status = agent.wait()
        messages.seek(0)
        return status, messages.read()[-2000:]


def main() -> None:
    if os.fork() != 0:
        os._exit(0)
    os.setsid()
    # Ranks would inherit what Ray's worker has blocked or ignored.
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    for number in (signal.SIGINT, signal.SIGHUP, signal.SIGQUIT, signal.SIGTERM, signal.SIGCHLD):
        signal.signal(number, signal.SIG_DFL)
    folder = Path(__file__).parent
    try:
        status, messages = keep(folder, sys.argv[1])
    except OSError as error:
        status, messages = 126, os.fsencode(str(error))
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    with suppress(BrokenPipeError):
        os.write(1, b"%d\n%s" % (status, messages))


if __name__ == "__main__":
    main()
