"""A real Ray cluster within private_network.py's namespaces, whose nodes can be lost.

Each worker node has its own name, processes, shared memory and temporary folder.
"""

import os
import shlex
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any, TypeVar

import private_network

Found = TypeVar("Found")


def wait_for(what: str, look: Callable[[], Found | None], seconds: float = 90) -> Found:
    deadline = time.monotonic() + seconds
    while not (found := look()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.02)
    return found


def processes() -> Iterator[tuple[int, list[str]]]:
    """The id and the command of each living process in the private namespaces."""
    assert private_network.is_inside()
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if text := (folder / "cmdline").read_text(errors="replace"):
                yield int(folder.name), text.split("\0")


def family(process: int) -> list[int]:
    members = [process]
    for path in Path(f"/proc/{process}/task").glob("*/children"):
        with suppress(OSError):
            members += [each for child in path.read_text().split() for each in family(int(child))]
    return members


@dataclass
class Node:
    name: str
    folder: Path
    # The process outside the node's namespace that holds it.
    holder: int

    def runs(self, program: str) -> bool:
        members = family(self.holder)
        return any(id in members and Path(words[0]).name == program for id, words in processes())

    def signal(self, number: int) -> None:
        """To all of its processes, as when a machine shuts down or stalls."""
        for process in family(self.holder)[2:]:
            with suppress(ProcessLookupError):
                os.kill(process, number)

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            os.kill(self.holder, signal.SIGKILL)


class _Reports(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.send_response(200)
        self.end_headers()

    def log_message(self, format: str, *arguments: Any) -> None:
        pass


class Cluster:
    """The head has no CPUs. The other nodes find the `hidden` files and folders empty."""

    def __init__(
        self, hidden: Sequence[Path] = (), with_dashboard: bool = False, **head_options: Any
    ) -> None:
        if not private_network.is_inside() or [n for _, n in socket.if_nameindex()] != ["lo"]:
            raise RuntimeError("Ray must be started in a network with no way out")
        from ray import cluster_utils
        from ray._private import services

        mock = HTTPServer(("127.0.0.1", private_network.REPORT_PORT), _Reports)
        threading.Thread(target=mock.serve_forever, daemon=True).start()
        self._services, self._raylet, self._hidden = services, services.RAYLET_EXECUTABLE, hidden
        self._ray = cluster_utils.Cluster(shutdown_at_exit=False)
        self._ray.add_node(
            num_cpus=0,
            node_ip_address="127.0.0.1",
            include_dashboard=with_dashboard,
            **head_options,
        )
        self.dashboard = f"http://{self._ray.webui_url}" if with_dashboard else None
        # Each node unpacks a job's working_dir here, and first removes what it finds.
        self._uploads = Path(self._ray.head_node.get_runtime_env_dir_path())
        self.address: str = self._ray.address
        self.nodes: list[Node] = []
        # Options that keep a job off the removed nodes, which Ray takes up to a minute to miss.
        self.avoiding: list[str] = []
        self._last = 1

    def add(self, cpus: int, gpus: int = 0, **custom: float) -> Node:
        self._last += 1
        return self.boot(self._last, cpus, gpus, custom, {})

    def boot(
        self, number: int, cpus: int, gpus: int, custom: dict[str, float], settings: dict[str, str]
    ) -> Node:
        name = f"node{number}"
        folder = Path.home() / name
        folder.mkdir()
        covers = [
            f"mount {'-t tmpfs none' if path.is_dir() else '--bind /dev/null'} "
            + shlex.quote(str(path))
            for path in [*self._hidden, self._uploads]
        ]
        enter = [f"hostname {name}", "mount -t tmpfs none /dev/shm", *covers, "cd /"]
        # The node outlasts its raylet, as a machine would.
        script = " && ".join(enter) + ' && { "$@"; exec sleep 3600; }'
        unshare = ["unshare", "--pid", "--uts", "--ipc", "--mount-proc", "--fork", "--kill-child"]
        variables = [f"{key}={value}" for key, value in ({"TMPDIR": folder} | settings).items()]
        words = ["env", *variables, *unshare, "sh", "-c", script, "sh", self._raylet]
        wrapper = Path.home() / f"start-{name}"
        wrapper.write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
        wrapper.chmod(0o755)
        self._services.RAYLET_EXECUTABLE = str(wrapper)
        others = {f"not-node{other}": 100 for other in range(2, 100) if other != number}
        started = self._ray.add_node(
            node_ip_address=f"127.0.0.{number}",
            num_cpus=cpus,
            num_gpus=gpus,
            memory=1 << 30,
            resources=custom | others,
        )
        self.nodes.append(Node(name, folder, started.all_processes["raylet"][0].process.pid))
        return self.nodes[-1]

    def remove(self, node: Node) -> None:
        node.kill()
        self.nodes.remove(node)
        self.avoiding.append(f"--resource=not-{node.name}=1")

    def groups(self, state: str) -> list[dict[str, Any]]:
        table = self._ray.global_state.placement_group_table()
        return [group for group in table.values() if group["state"] == state]
