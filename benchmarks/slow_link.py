"""Two hosts, made of namespaces, that reach only each other, over a link with a delay."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from harness import SOURCES, BenchmarkError, execute
from namespace_hosts import DEVICE, Hosts, address_of, entry, hold_namespaces, start


@dataclass
class Link(Hosts):
    # None where the kernel delays the packets itself.
    relay: int | None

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
            start(stack, *self.on(1), *probe, "echo", address_of(1))
            median, slow = execute([*self.on(0), *probe, "time", address_of(1)]).split()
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
    """`delay` is in seconds, each way."""
    with ExitStack() as stack:
        first, second = hold_namespaces(stack, 2)
        near = entry(first)
        relay = None
        if has_netem(near):
            execute([*near, "ip", "link", "add", DEVICE, "type", "veth", "peer", "name", "far"])
        else:
            relay = start_relay(stack, near, folder, delay)
        execute([*near, "ip", "link", "set", "dev", "far", "netns", str(second), "name", DEVICE])
        link = Link([first, second], folder, relay)
        link.configure()
        if relay is None:
            for side in range(2):
                netem = ["netem", "delay", f"{round(delay * 1e6)}us", "limit", "100000"]
                execute([*link.on(side), "tc", "qdisc", "add", "dev", DEVICE, "root", *netem])
        yield link
