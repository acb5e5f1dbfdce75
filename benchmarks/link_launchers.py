"""Starts a job on hosts made of namespaces. Its ranks are dealt in equal blocks, in order.

Each function returns a command, to which the program and its arguments are added.
"""

import math
import os
from pathlib import Path

from harness import SOURCES, execute
from messaging_measures import Mpi
from namespace_hosts import DEVICE, Hosts, address_of, word_at


def block_of(hosts: Hosts, ranks: int) -> int:
    return math.ceil(ranks / len(hosts.holders))


def binding(rank: str, ranks: int) -> str:
    """Left to itself, a launcher would give the first core to a rank of each host."""
    cores = sorted(os.sched_getaffinity(0))
    return "" if ranks > len(cores) else f"taskset -c {word_at(rank, cores)}"


def ours(hosts: Hosts, launcher: Path | str, ranks: int) -> list[str]:
    """hpcm-run knows one host, so each rank moves to its own, and is told who shares it."""
    block = block_of(hosts, ranks)
    script = f"""
        export HPCM_LOCAL_RANK=$((HPCM_RANK % {block}))
        rest=$(({ranks} - HPCM_RANK + HPCM_LOCAL_RANK))
        export HPCM_LOCAL_SIZE=$((rest < {block} ? rest : {block}))
        if [ $HPCM_RANK -lt {block} ]; then exec "$@"; fi
        exec {hosts.move_to(f"HPCM_RANK / {block}")} "$@"
    """
    settings = ["HPCM_TRANSPORT=tcp", f"UCX_NET_DEVICES={DEVICE}"]
    return [*hosts.on(0), *settings, str(launcher), "-n", str(ranks), "sh", "-c", script, "sh"]


def mpich(hosts: Hosts, mpi: Mpi, ranks: int) -> list[str]:
    """A rank reaches its launcher by a descriptor, which it takes along to its host."""
    preload = hosts.folder / "no_farewell.so"
    execute(["cc", "-shared", "-fPIC", SOURCES / "link" / "no_farewell.c", "-o", preload])
    block = block_of(hosts, ranks)
    script = f"""
        export LD_PRELOAD="{preload} $LD_PRELOAD"
        set -- {binding("PMI_RANK", ranks)} "$@"
        if [ $PMI_RANK -lt {block} ]; then exec "$@"; fi
        exec {hosts.move_to(f"PMI_RANK / {block}")} "$@"
    """
    settings = mpi.settings(tcp=True) | {"UCX_NET_DEVICES": DEVICE}
    launcher = [mpi.launcher, *mpi.options("none"), "-n", str(ranks)]
    return [*hosts.on(0), *assignments(settings), *launcher, "sh", "-c", script, "sh"]


def open_mpi(hosts: Hosts, mpi: Mpi, ranks: int) -> list[str]:
    """A rank needs a daemon on its own host, which a stand-in for ssh starts."""
    agent = hosts.folder / f"remote-shell-{hosts.holders[0]}"
    agent.write_text(
        f'#!/bin/sh\nlast=${{1##*.}}\nshift\nexec {hosts.move_to("last - 1")} sh -c "$*"\n'
    )
    agent.chmod(0o755)
    settings = {
        name: DEVICE if value == "lo" else value for name, value in mpi.settings(tcp=True).items()
    }
    settings |= {"OMPI_MCA_plm_rsh_agent": str(agent), "PRTE_MCA_plm_ssh_agent": str(agent)}
    # Each host would count all the cores as its own, and spin.
    if ranks > len(os.sched_getaffinity(0)):
        settings["OMPI_MCA_mpi_yield_when_idle"] = "1"
    slots = [f"{address_of(host)}:{block_of(hosts, ranks)}" for host in range(len(hosts.holders))]
    places = ["--host", ",".join(slots), "--map-by", "slot"]
    launcher = [mpi.launcher, *mpi.options("none"), *places, "-n", str(ranks)]
    script = f'exec {binding("OMPI_COMM_WORLD_RANK", ranks)} "$@"'
    return [*hosts.on(0), *assignments(settings), *launcher, "sh", "-c", script, "sh"]


def peer(hosts: Hosts, mpi: Mpi, ranks: int) -> list[str]:
    return (open_mpi if mpi.is_open_mpi else mpich)(hosts, mpi, ranks)


def assignments(settings: dict[str, str]) -> list[str]:
    return [f"{name}={value}" for name, value in settings.items()]
