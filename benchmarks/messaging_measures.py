"""Patterns of communication, on our runtime, MPICH, Open MPI and raw UCX."""

import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from harness import OURS, SOURCES, BenchmarkError, Contender, Measure, Workshop, execute
from turns import InTurns


@dataclass
class Pattern:
    """A measure that `messaging/patterns.c` makes."""

    title: str
    name: str
    size: int = 8
    ranks: int = 2
    target: float = 1.0


PATTERNS = {
    "latency": Pattern("8-byte latency", "ping-pong"),
    "rate": Pattern("8-byte messages in a stream", "stream"),
    "barrier": Pattern("Barrier", "barrier"),
    "allreduce": Pattern("8-byte allreduce", "allreduce"),
    "medium-bandwidth": Pattern("64 KiB bandwidth", "ping-pong", 64 << 10),
    "bandwidth": Pattern("4 MiB bandwidth", "ping-pong", 4 << 20),
    "medium-exchange": Pattern("64 KiB both ways at once", "exchange", 64 << 10),
    "exchange": Pattern("4 MiB both ways at once", "exchange", 4 << 20),
    "large-allreduce": Pattern("1 MiB allreduce", "allreduce", 1 << 20, target=0.8),
    "vector": Pattern("64 KiB in blocks of 32 bytes", "vector", 64 << 10, target=0.8),
    "crowded": Pattern("8-byte allreduce on 8 ranks", "allreduce", ranks=8),
    "launch": Pattern("Launch to exit", "launch", target=0.5),
}


@dataclass
class Mpi:
    name: str
    compiler: str
    launcher: str
    is_open_mpi: bool
    flags: tuple[str, ...] = ()

    def options(self, binding: str) -> list[str]:
        if self.is_open_mpi:
            return ["--allow-run-as-root", "--oversubscribe", "--bind-to", binding]
        local = ["-launcher", "fork", "-localhost", "127.0.0.1", "-hosts", "127.0.0.1"]
        return [*local, "-bind-to", binding]

    def settings(self, tcp: bool) -> dict[str, str]:
        if self.is_open_mpi:
            return {
                "OMPI_MCA_pml": "ob1",
                "OMPI_MCA_btl": "tcp,self" if tcp else "vader,self",
                "OMPI_MCA_btl_tcp_if_include": "lo",
                "OMPI_MCA_oob_tcp_if_include": "lo",
                "PRTE_MCA_oob_tcp_if_include": "lo",
            }
        return {
            "MPIR_CVAR_CH4_NETMOD": "ucx",
            "MPIR_CVAR_NOLOCAL": "1" if tcp else "0",
            "UCX_NET_DEVICES": "lo",
            "UCX_TLS": "tcp,self" if tcp else "sm,self",
        }


def peers(prefixes: list[Path]) -> list[Mpi]:
    found = [
        Mpi("MPICH", "mpicc.mpich", "mpiexec.mpich", is_open_mpi=False),
        Mpi("Open MPI", "mpicc.openmpi", "mpiexec.openmpi", is_open_mpi=True),
    ]
    for prefix in prefixes:
        tools = prefix / "bin"
        is_open_mpi = (tools / "ompi_info").exists()
        name = f"{'Open MPI' if is_open_mpi else 'MPICH'} in {prefix.name}"
        flags = (f"-Wl,-rpath,{prefix.resolve()}/lib",)
        found.append(Mpi(name, str(tools / "mpicc"), str(tools / "mpiexec"), is_open_mpi, flags))
    return found


def messaging_contenders(workshop: Workshop, pattern: Pattern, tcp: bool) -> list[Contender]:
    """Every contender keeps to the loopback device, and gives each rank a core if it can."""
    source = SOURCES / "messaging" / "patterns.c"
    binding = "core" if pattern.ranks <= len(os.sched_getaffinity(0)) else "none"

    def contender(name: str, launcher: list[str], program: str, **settings: str) -> Contender:
        arguments = ["-n", str(pattern.ranks), program, pattern.name, str(pattern.size)]
        return Contender(name, launcher + arguments, settings, whole=pattern.name == "launch")

    ours = workshop.migrated(source, "hpcm-cc", "-O2")
    launcher = [str(workshop.tools / "hpcm-run")]
    contenders = [contender(OURS, launcher, ours, HPCM_TRANSPORT="tcp" if tcp else "auto")]
    for mpi in peers(workshop.mpi_prefixes):
        if program := workshop.original(source, mpi.compiler, "-O2", *mpi.flags):
            launcher = [mpi.launcher, *mpi.options(binding)]
            contenders.append(contender(mpi.name, launcher, program, **mpi.settings(tcp)))
    return contenders


# The server of ucx_perftest listens on every address, so both ends run in a network of their own.
PRIVATE_NETWORK = ["unshare", "--map-root-user", "--net"]
PERFTEST = """
ip link set lo up
timeout 120 ucx_perftest -c "$1" >/dev/null &
until [ -n "$(ss -Hltn sport = 13337)" ]; do kill -0 $! || exit 1; sleep 0.01; done
ucx_perftest 127.0.0.1 -c "$2" -t tag_lat -s "$3" -n "$4" -w 50 -f && wait $!
"""


@cache
def can_run_perftest() -> bool:
    try:
        if not shutil.which("ucx_perftest"):
            raise BenchmarkError("it is not installed")
        execute([*PRIVATE_NETWORK, "ip", "link", "set", "lo", "up"])
    except BenchmarkError as error:
        print(f"Leaving out ucx_perftest: {error}", file=sys.stderr)
        return False
    return True


def raw_ucx(size: int, tcp: bool) -> list[Contender]:
    """The same ping-pong with no MPI above UCX. We should have 95% of its bandwidth."""
    if not can_run_perftest():
        return []
    cores = sorted(os.sched_getaffinity(0))
    arguments = [cores[0], cores[-1], size, (1 << 29) // size]
    return [
        Contender(
            "raw UCX",
            [*PRIVATE_NETWORK, "sh", "-c", PERFTEST, "sh", *map(str, arguments)],
            {"UCX_NET_DEVICES": "lo", "UCX_TLS": "tcp,self" if tcp else "sm,self"},
            # The number of trips, then the median time of half a trip.
            time_pattern=r"^(?:Final:)? +\d+ +([\d.]+) ",
            time_unit=1e-6,
            own_target=1 / 0.95,
        )
    ]


def messaging(pattern: Pattern, tcp: bool, workshop: Workshop) -> Measure:
    title = f"{pattern.title}, {'TCP' if tcp else 'shared memory'}"
    contenders = messaging_contenders(workshop, pattern, tcp)
    size, target = pattern.size, pattern.target
    if pattern.name == "ping-pong" and size > 8:
        contenders += raw_ucx(size, tcp)
        return InTurns(title, "GB/s", lambda seconds: size / seconds / 1e9, contenders, target)
    if pattern.name == "launch":
        return Measure(title, "milliseconds", lambda seconds: seconds * 1e3, contenders, target)
    return InTurns(
        title,
        "microseconds",
        lambda seconds: seconds * 1e6,
        contenders,
        target,
        ranks=pattern.ranks,
    )


def head_to_head(workshop: Workshop) -> Measure:
    """No peer completes this. The whole run is timed, so that finding the deadlock counts."""
    program = workshop.migrated(SOURCES / "messaging" / "patterns.c", "hpcm-cc", "-O2")
    launcher = [str(workshop.tools / "hpcm-run"), "-n", "2", program]
    contenders = [
        Contender(name, [*launcher, pattern, str(64 << 10), "10000"], whole=True)
        for name, pattern in [("both send first", "head-to-head"), ("Sendrecv", "exchange")]
    ]
    title = "10,000 exchanges of 64 KiB"
    return Measure(title, "milliseconds", lambda seconds: seconds * 1e3, contenders, 2.0)


MEASURES: dict[str, Callable[[Workshop], Measure]] = {
    **{name: partial(messaging, pattern, False) for name, pattern in PATTERNS.items()},
    **{f"tcp-{name}": partial(messaging, pattern, True) for name, pattern in PATTERNS.items()},
    "head-to-head": head_to_head,
}
