"""Collectives among more than two hosts, whose links, and not the processors, are the limit."""

import sys
from collections.abc import Callable
from functools import cache, partial

import link_launchers
from harness import OURS, SOURCES, BenchmarkError, Contender, Measure, Workshop, execute
from messaging_measures import peers
from namespace_hosts import DEVICE, Hosts, hold_namespaces

HOSTS = 8
# The burst is one packet of the size that TCP hands to a device.
SHAPE = ("root", "tbf", "rate", "1gbit", "burst", "72k", "latency", "200ms")


@cache
def rack_of(workshop: Workshop) -> Hosts | None:
    """The switch is a bridge in one more namespace, and each cable is slowed in both directions."""
    try:
        *holders, switch = hold_namespaces(workshop.cleanup, HOSTS + 1)
        rack, at_switch = Hosts(holders, workshop.folder), Hosts([switch], workshop.folder).on(0)
        execute([*at_switch, "ip", "link", "add", "hub", "up", "mtu", "9000", "type", "bridge"])
        for host, holder in enumerate(holders):
            port = ["name", f"port{host}", "up", "mtu", "9000", "master", "hub"]
            far = ["peer", "name", DEVICE, "netns", str(holder)]
            execute([*at_switch, "ip", "link", "add", *port, "type", "veth", *far])
            execute([*at_switch, "tc", "qdisc", "add", "dev", f"port{host}", *SHAPE])
            execute([*rack.on(host), "tc", "qdisc", "add", "dev", DEVICE, *SHAPE])
        rack.configure()
    except BenchmarkError as error:
        print(f"Leaving out the rack: {error}", file=sys.stderr)
        return None
    return rack


def collective(name: str, mebibytes: int, ranks: int, workshop: Workshop) -> Measure | None:
    if not (rack := rack_of(workshop)):
        return None
    source = SOURCES / "messaging" / "patterns.c"
    arguments = [name, str(mebibytes << 20)]
    launcher = link_launchers.ours(rack, workshop.tools / "hpcm-run", ranks)
    commands = {OURS: [*launcher, workshop.migrated(source, "hpcm-cc", "-O2")]}
    # MPICH spins while it waits, so with more ranks than cores it would time the scheduler.
    for mpi in (each for each in peers(workshop.mpi_prefixes) if each.is_open_mpi):
        if program := workshop.original(source, mpi.compiler, "-O2", *mpi.flags):
            commands[mpi.name] = [*link_launchers.peer(rack, mpi, ranks), program]
    contenders = [
        Contender(name, [*each, *arguments], time_limit=60) for name, each in commands.items()
    ]
    title = f"{mebibytes} MiB {name} among {ranks} hosts at 1 Gbit/s"
    return Measure(
        title, "milliseconds", lambda seconds: seconds * 1e3, contenders, 1, most_rounds=3
    )


MEASURES: dict[str, Callable[[Workshop], Measure | None]] = {
    f"rack-{name}-{ranks}": partial(collective, name, 1, ranks)
    for name in ("broadcast", "reduce", "allreduce", "reduce-scatter")
    for ranks in (HOSTS, 6)
}
