"""Hosts made of namespaces on a bridge with no route out, and jobs of the real hpcm-run on them."""

import contextlib
import itertools
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path

RUN, RANK, SCRIPTED_RANK = (os.environ[name] for name in ("HPCM_RUN", "RANK", "SCRIPTED_RANK"))
SECRET = "a secret of the tests"
ADDRESS = "10.77.0.1:7070"
# Before a command: the file `stdin` comes through a pipe.
FEED = ["bash", "-c", 'exec "$@" < <(cat ../stdin)', "bash"]
NUMBERS = itertools.count(2)


def main() -> None:
    """Runs the tests where no process of theirs can outlive them, or reach any other host."""
    if os.getpid() == 1:
        ip("link set lo up", "link add hub type bridge", "addr add 10.77.0.1/24 dev hub")
        # Otherwise the bridge takes the address of one of its ports, which come and go.
        ip("link set hub address 02:00:00:00:00:01 up")
        unittest.main()
    box = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    box += ["--map-root-user"] if os.geteuid() != 0 else []
    needs = "ip link add hub type bridge && ip link add type veth && mount -t sysfs none /sys"
    probe = [*box, "sh", "-c", needs]
    if subprocess.run(shlex.join(probe), shell=True, check=False).returncode != 0:
        print("skipped: this needs `ip`, and the right to make namespaces")
        sys.exit(77)
    os.execvp(box[0], [*box, sys.executable, "-B", *sys.argv])


def ip(*commands: str) -> None:
    subprocess.run(["ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 20
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("the job did not get there")
        time.sleep(0.003)


class Host:
    """It has its own network, processes and shared memory, and finds the folders `hidden` empty."""

    def __init__(self, name: str, hidden: list[Path]) -> None:
        number = next(NUMBERS)
        self.cable = f"cable{number}"
        spaces = ["--net", "--ipc", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"]
        # UCX finds the network devices in /sys.
        script = [f"hostname {name}", "mount -t sysfs none /sys"]
        script += [shlex.join(["mount", "-t", "tmpfs", "none", str(each)]) for each in hidden]
        script += ["echo", "read go", "ip link set lo up", "ip link set eth0 up"]
        script += [f"ip addr add 10.77.0.{number}/24 dev eth0", "echo", "read never"]
        self.holder = subprocess.Popen(
            ["unshare", *spaces, "sh", "-ec", "; ".join(script)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        assert self.holder.stdin
        assert self.holder.stdout
        self.holder.stdout.readline()
        ip(
            f"link add {self.cable} type veth peer name eth0 netns {self.holder.pid}",
            f"link set {self.cable} master hub up",
        )
        self.holder.stdin.write(b"\n")
        self.holder.stdout.readline()
        self.space = Path(f"/proc/{self.holder.pid}/ns/pid_for_children").readlink()
        self.prefix: list[str] = []
        self.init = self.processes("sh")[0]

    def processes(self, name: str) -> list[int]:
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                _, title, state = (process / "stat").read_text().split()[:3]
                is_here = (process / "ns/pid").readlink() == self.space
                if is_here and title == f"({name[:15]})" and state != "Z":
                    found.append(int(process.name))
        return sorted(found)

    def signal(self, name: str, number: int) -> None:
        processes = self.processes(name)
        assert processes, name
        for process in processes:
            with contextlib.suppress(ProcessLookupError):
                os.kill(process, number)

    def unplug(self) -> None:
        ip(f"link set {self.cable} nomaster")

    def throttle(self, rate: str, *, is_inward: bool = False) -> None:
        """Limits what it sends, or what it receives."""
        enter = [] if is_inward else ["nsenter", "--net", f"--target={self.init}"]
        queue = ["tc", "qdisc", "replace", "dev", self.cable if is_inward else "eth0", "root"]
        queue += ["tbf", "rate", rate, "burst", "32k", "latency", "10ms"]
        if subprocess.run([*enter, *queue], check=False).returncode != 0:
            raise unittest.SkipTest("this kernel cannot slow a link")

    def destroy(self) -> None:
        if self.holder.poll() is None:
            os.kill(self.init, signal.SIGKILL)
        self.holder.kill()
        self.holder.communicate()


class NetworkTest(unittest.TestCase):
    """A job's folder is `work`. The output of all its coordinators is appended to one file."""

    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.root = Path(scratch.name)
        self.work, self.scratch = self.root / "work", self.root / "scratch"
        self.work.mkdir()
        self.scratch.mkdir()
        (self.root / "stdin").touch()
        self.prefix: list[str] = []

    def spawn(self, command: list[str], errors: str, **variables: str) -> subprocess.Popen[bytes]:
        is_agent = "--agent" in command
        environment = {"PATH": os.environ["PATH"]} if is_agent else dict(os.environ)
        with (self.root / "output").open("a") as out, (self.root / errors).open("w") as err:
            process = subprocess.Popen(
                command,
                cwd="/" if is_agent else self.work,
                env=environment | {"HPCM_AGENT_SECRET": SECRET} | variables,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
            )
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def host(self, name: str, *, shares: bool = True) -> Host:
        """One that shares nothing has neither the job's folder, nor the program and the runtime."""
        apart = [self.work, Path(RANK).parent, Path(RUN).parent.parent / "lib"]
        host = Host(name, [Path("/dev/shm"), *([] if shares else apart)])
        self.addCleanup(host.destroy)
        return host

    def agent(self, host: Host, *options: str, **variables: str) -> subprocess.Popen[bytes]:
        enter = ["nsenter", "--net", "--ipc", "--uts", "--pid", "--mount", f"--target={host.init}"]
        agent = [RUN, "--agent", ADDRESS, "--scratch", str(self.scratch), *options]
        return self.spawn([*enter, *host.prefix, *agent], "agent-errors", **variables)

    def start(self, *words: str, **variables: str) -> None:
        command = [*self.prefix, *FEED, RUN, "--on", "agents", "--address", ADDRESS, *words]
        self.coordinator = self.spawn(command, "errors", **variables)

    def text(self, name: str) -> str:
        return (self.root / name).read_text()

    def lines(self) -> list[str]:
        return sorted(self.text("output").splitlines())

    def expect_status(self, status: int, pattern: str = "^$") -> None:
        self.assertEqual(self.coordinator.wait(30), status, self.text("errors"))
        self.assertRegex(self.text("errors"), pattern)
