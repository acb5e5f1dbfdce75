"""Starts a job on the slow link: the first half of its ranks on one host, the rest on the other.

Each function returns a command, to which the program and its arguments are added.
"""

import os
from pathlib import Path

from harness import SOURCES, execute
from messaging_measures import Mpi
from slow_link import ADDRESSES, DEVICE, Link


def on_first_host(ranks: int) -> int:
    return (ranks + 1) // 2


def binding(rank: str, ranks: int) -> str:
    """Left to itself, a launcher would give the first core to a rank of each host."""
    cores = sorted(os.sched_getaffinity(0))
    if ranks > len(cores):
        return ""
    return f"taskset -c $(echo {' '.join(map(str, cores))} | cut -d' ' -f$(({rank} + 1)))"


def ours(link: Link, launcher: Path | str, ranks: int) -> list[str]:
    """hpcm-run knows one host, so each rank moves to its own, and is told who shares it."""
    near = on_first_host(ranks)
    script = f"""
        if [ $HPCM_RANK -lt {near} ]; then HPCM_LOCAL_SIZE={near} exec "$@"; fi
        export HPCM_LOCAL_SIZE={ranks - near} HPCM_LOCAL_RANK=$((HPCM_RANK - {near}))
        exec {link.across()} "$@"
    """
    settings = ["HPCM_TRANSPORT=tcp", f"UCX_NET_DEVICES={DEVICE}"]
    return [*link.on(0), *settings, str(launcher), "-n", str(ranks), "sh", "-c", script, "sh"]


def mpich(link: Link, mpi: Mpi, ranks: int) -> list[str]:
    """A rank reaches its launcher by a descriptor, which it takes along to the other host."""
    preload = link.folder / "no_farewell.so"
    execute(["cc", "-shared", "-fPIC", SOURCES / "link" / "no_farewell.c", "-o", preload])
    script = f"""
        export LD_PRELOAD="{preload} $LD_PRELOAD"
        set -- {binding("PMI_RANK", ranks)} "$@"
        if [ $PMI_RANK -lt {on_first_host(ranks)} ]; then exec "$@"; fi
        exec {link.across()} "$@"
    """
    settings = mpi.settings(tcp=True) | {"UCX_NET_DEVICES": DEVICE}
    launcher = [mpi.launcher, *mpi.options("none"), "-n", str(ranks)]
    return [*link.on(0), *assignments(settings), *launcher, "sh", "-c", script, "sh"]


def open_mpi(link: Link, mpi: Mpi, ranks: int) -> list[str]:
    """A rank needs a daemon on its own host, which a stand-in for ssh starts."""
    agent = link.folder / "remote-shell"
    agent.write_text(f'#!/bin/sh\nshift\nexec {link.across()} sh -c "$*"\n')
    agent.chmod(0o755)
    settings = {
        name: DEVICE if value == "lo" else value for name, value in mpi.settings(tcp=True).items()
    }
    settings |= {"OMPI_MCA_plm_rsh_agent": str(agent), "PRTE_MCA_plm_ssh_agent": str(agent)}
    # Each host would count all the cores as its own, and spin.
    if ranks > len(os.sched_getaffinity(0)):
        settings["OMPI_MCA_mpi_yield_when_idle"] = "1"
    near = on_first_host(ranks)
    hosts = ["--host", f"{ADDRESSES[0]}:{near},{ADDRESSES[1]}:{ranks - near}", "--map-by", "slot"]
    launcher = [mpi.launcher, *mpi.options("none"), *hosts, "-n", str(ranks)]
    script = f'exec {binding("OMPI_COMM_WORLD_RANK", ranks)} "$@"'
    return [*link.on(0), *assignments(settings), *launcher, "sh", "-c", script, "sh"]


def peer(link: Link, mpi: Mpi, ranks: int) -> list[str]:
    return (open_mpi if mpi.is_open_mpi else mpich)(link, mpi, ranks)


def assignments(settings: dict[str, str]) -> list[str]:
    return [f"{name}={value}" for name, value in settings.items()]
