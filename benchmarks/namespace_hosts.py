"""Hosts made of namespaces, which reach only each other."""

import os
import shlex
import subprocess
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from harness import BenchmarkError, execute

DEVICE = "link0"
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


def address_of(host: int) -> str:
    """These are reserved for documentation, and the namespaces have no other route."""
    return f"192.0.2.{host + 1}"


def hold_namespaces(stack: ExitStack, count: int) -> list[int]:
    """All of it goes when this process does, even by a kill."""
    first = start(stack, "unshare", "--map-root-user", *NAMESPACES, *HOLD)
    others = [start(stack, *entry(first), "unshare", *NAMESPACES, *HOLD) for _ in range(count - 1)]
    return [first, *others]


@dataclass
class Hosts:
    # The process that keeps each host's namespaces alive.
    holders: list[int]
    folder: Path

    def on(self, host: int) -> list[str]:
        """What runs a command on that host, in the present folder."""
        return [*entry(self.holders[host]), "env", "-C", os.getcwd()]

    def move_to(self, host: str) -> str:
        """The same as shell text, for a process of the first. `host` is shell arithmetic."""
        holder = word_at(host, self.holders)
        return f"nsenter -t {holder} {shlex.join([*NAMESPACES, 'env', '-C', os.getcwd()])}"

    def configure(self) -> None:
        """Each host has been given its device."""
        for host in range(len(self.holders)):
            execute([*self.on(host), "sh", "-c", CONFIGURE, "sh", address_of(host)])


def word_at(index: str, words: list[int]) -> str:
    """Shell text for one of the words. `index` is shell arithmetic."""
    return f"$(echo {' '.join(map(str, words))} | cut -d' ' -f$(({index} + 1)))"
