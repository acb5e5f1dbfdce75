"""Test hosts: namespaces on a bridge, all inside namespaces of the test's own with no route out."""

import os
import subprocess
import sys
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn, TypeVar

SKIPPED = 77
# The test's own host. Those of `Network.add` follow it.
HEAD, HEAD_ADDRESS = "head", "192.0.2.1"
ISOLATED = "ENGINE_TEST_IS_ISOLATED"
CHECKOUT = Path(__file__).resolve().parents[2]

Found = TypeVar("Found")


def skip(reason: str) -> NoReturn:
    print(f"skipped: {reason}")
    sys.exit(SKIPPED)


def installed(engine: str) -> Path:
    command = [CHECKOUT / "scripts/install-engines", "--find", engine]
    found = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if found.returncode != 0:
        skip(f"run scripts/install-engines {engine}")
    return Path(found.stdout.strip())


def isolate() -> None:
    """Runs this script again in new namespaces. Whatever it starts there ends with it."""
    if os.environ.get(ISOLATED):
        return
    unshare = [
        "unshare",
        "--pid",
        "--net",
        "--uts",
        "--ipc",
        "--mount-proc",
        "--fork",
        "--kill-child",
    ]
    probe = [*unshare, "ip", "link", "add", "probe", "type", "bridge"]
    if subprocess.run(probe, capture_output=True, check=False).returncode != 0:
        skip("namespaces cannot be made here; that takes root")
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("HPCM_", "SLURM", "SBATCH_", "KUBE", "PMI", "OMPI_", "UCX_"))
        and not name.lower().endswith("_proxy")
    }
    # The shell is process 1, and so reaps orphans.
    script = ["sh", "-c", '"$@"; exit', "sh", sys.executable, "-B", *sys.argv]
    os.execvpe("unshare", unshare + script, environment | {ISOLATED: "1"})


def do(*command: str | Path) -> None:
    subprocess.run(command, check=True, timeout=30)


def wait_for(what: str, find: Callable[[], Found | None], seconds: float = 90) -> Found:
    deadline = time.monotonic() + seconds
    while not (found := find()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {seconds} s for {what}")
        time.sleep(0.05)
    return found


class Network:
    """The bridge and its names. `folder` is seen by every host, and by every user."""

    def __init__(self) -> None:
        assert os.environ.get(ISOLATED), "call isolate() first"
        self.scratch = tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True)
        self.folder = Path(self.scratch.name)
        self.folder.chmod(0o755)
        self.count = 1
        self.names = {"localhost": "127.0.0.1"}
        for name, text in {"hosts": "", "nsswitch.conf": "hosts: files\n"}.items():
            (self.folder / name).write_text(text)
            do("mount", "--bind", self.folder / name, f"/etc/{name}")
        Path("/run/netns").mkdir(exist_ok=True)
        do("mount", "-t", "tmpfs", "none", "/run/netns")
        do("mount", "-t", "sysfs", "none", "/sys")
        do("hostname", HEAD)
        do("ip", "link", "set", "lo", "up")
        do("ip", "link", "add", "bridge0", "address", "02:00:00:00:00:01", "up", "type", "bridge")
        do("ip", "address", "add", f"{HEAD_ADDRESS}/24", "dev", "bridge0")
        self.publish(HEAD, HEAD_ADDRESS)

    def publish(self, name: str, address: str) -> None:
        self.names[name] = address
        text = "".join(f"{address} {name}\n" for name, address in self.names.items())
        # Written in place and never shorter, since others are reading it.
        with (self.folder / "hosts").open("r+") as file:
            file.write(text.ljust(4095) + "\n")

    def add(self, name: str) -> tuple[str, list[str]]:
        """Returns the new host's address, and the words that run a command on it."""
        self.count += 1
        space, address = f"host{self.count}", f"192.0.2.{self.count}"
        do("ip", "netns", "add", space)
        do("ip", "link", "add", space, "type", "veth", "peer", "name", "eth0", "netns", space)
        do("ip", "link", "set", space, "master", "bridge0", "up")
        do("ip", "-n", space, "address", "add", f"{address}/24", "dev", "eth0")
        for device in ("lo", "eth0"):
            do("ip", "-n", space, "link", "set", device, "up")
        become = 'hostname "$0" && mount -t tmpfs none /dev/shm && exec "$@"'
        enter = ["ip", "netns", "exec", space, "unshare", "--uts", "--ipc", "sh", "-c", become]
        return address, [*enter, name]

    def daemon(self, name: str, *command: str | Path) -> None:
        with (self.folder / f"{name}.log").open("w") as log:
            subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def run_tests(self, start: Callable[[], None]) -> NoReturn:
        """Starts the engine, runs the script's tests, and shows the daemons' logs on a failure."""
        passed = False
        try:
            start()
            tests = unittest.main(exit=False, verbosity=2, warnings="ignore")
            passed = tests.result.wasSuccessful()
        finally:
            for log in [] if passed else sorted(self.folder.glob("*.log")):
                print(f"== {log.name}", *log.read_text().splitlines()[-15:], sep="\n")
            self.scratch.cleanup()
        sys.exit(0 if passed else 1)
