"""Two hosts, made of namespaces, that reach only each other, over a link with a delay."""

import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from harness import SOURCES, BenchmarkError, execute

DEVICE = "link0"
# These are reserved for documentation, and the namespaces have no other route.
ADDRESSES = ("192.0.2.1", "192.0.2.2")
NAMESPACES = ("--net", "--mount", "--uts")
HOLD = ("sh", "-c", "echo ready; exec cat")
# UCX finds its devices in /sys, and libraries tell hosts apart by their names.
CONFIGURE = f"""set -e
mount -t sysfs none /sys
hostname "$1"
ip link set lo up
ip link set {DEVICE} addrgenmode none mtu 9000 txqueuelen 10000
ip address add "$1/24" dev {DEVICE}
ip link set {DEVICE} up
"""


def start(stack: ExitStack, *command: str | Path) -> int:
    """Starts a process that says when it is ready, and that ends when its input does."""
    pipe = subprocess.PIPE
    process = subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, text=True
    )
    stack.enter_context(process)
    assert process.stdout
    if (line := process.stdout.readline()) != "ready\n":
        raise BenchmarkError(f"cannot make the link: {line.strip()}")
    return process.pid


def entry(holder: int) -> list[str]:
    return ["nsenter", "-t", str(holder), "--user", "--preserve-credentials", *NAMESPACES]


@dataclass
class Link:
    # The process that keeps each host's namespaces alive.
    holders: tuple[int, int]
    # None where the kernel delays the packets itself.
    relay: int | None
    folder: Path

    def on(self, side: int) -> list[str]:
        """What runs a command on that host, in the present folder."""
        return [*entry(self.holders[side]), "env", "-C", os.getcwd()]

    def across(self) -> str:
        """The same for the second host, as shell text for a process of the first."""
        there = ["nsenter", "-t", str(self.holders[1]), *NAMESPACES, "env", "-C", os.getcwd()]
        return shlex.join(there)

    def packets(self) -> tuple[int, int]:
        """How many the first host has sent over the link, and how many it has received."""
        table = Path(f"/proc/{self.holders[0]}/net/dev").read_text()
        counts = table.split(f"{DEVICE}:")[1].split()
        return int(counts[9]), int(counts[1])

    def relay_seconds(self) -> float:
        """The processor time that the relay has used."""
        if self.relay is None:
            return 0
        ticks = Path(f"/proc/{self.relay}/stat").read_text().split()[13:15]
        return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")

    def round_trip(self) -> tuple[float, float]:
        """The median and the ninth decile, in seconds."""
        probe = [sys.executable, str(SOURCES / "link" / "round_trip.py")]
        with ExitStack() as stack:
            start(stack, *self.on(1), *probe, "echo", ADDRESSES[1])
            median, slow = execute([*self.on(0), *probe, "time", ADDRESSES[1]]).split()
        return float(median), float(slow)

    def describe(self) -> str:
        median, slow = self.round_trip()
        return (
            f"The link ({'a relay' if self.relay else 'netem'}) has a round trip of"
            f" {median * 1e3:.2f} ms; one in ten takes over {slow * 1e3:.2f} ms"
        )


def has_netem(near: list[str]) -> bool:
    try:
        execute([*near, "tc", "qdisc", "add", "dev", "lo", "root", "netem"])
    except BenchmarkError:
        return False
    execute([*near, "tc", "qdisc", "del", "dev", "lo", "root"])
    return True


def start_relay(stack: ExitStack, near: list[str], folder: Path, delay: float) -> int:
    execute(["cc", "-O2", SOURCES / "link" / "relay.c", "-o", folder / "relay"])
    relay = start(stack, *near, folder / "relay", DEVICE, "far", str(round(delay * 1e9)))
    # Ranks spin on every core. Without the right to go first, the round trip shows the cost.
    with suppress(PermissionError):
        os.sched_setscheduler(relay, os.SCHED_FIFO, os.sched_param(1))
    return relay


@contextmanager
def slow_link(folder: Path, delay: float = 1e-3) -> Iterator[Link]:
    """`delay` is in seconds, each way. All of it goes when this process does, even by a kill."""
    with ExitStack() as stack:
        first = start(stack, "unshare", "--map-root-user", *NAMESPACES, *HOLD)
        near = entry(first)
        second = start(stack, *near, "unshare", *NAMESPACES, *HOLD)
        relay = None
        if has_netem(near):
            execute([*near, "ip", "link", "add", DEVICE, "type", "veth", "peer", "name", "far"])
        else:
            relay = start_relay(stack, near, folder, delay)
        execute([*near, "ip", "link", "set", "dev", "far", "netns", str(second), "name", DEVICE])
        link = Link((first, second), relay, folder)
        for side, address in enumerate(ADDRESSES):
            execute([*link.on(side), "sh", "-c", CONFIGURE, "sh", address])
            if relay is None:
                netem = ["netem", "delay", f"{round(delay * 1e6)}us", "limit", "100000"]
                execute([*link.on(side), "tc", "qdisc", "add", "dev", DEVICE, "root", *netem])
        yield link
