"""A cluster that Ray's own autoscaler grows and shrinks, on a stand-in for a cloud."""

import json
import os
import threading
import time
from pathlib import Path

from ray_cluster import Cluster, Node

CPUS = 2
MOST_NODES = 3
SECONDS_IDLE = 8


def _configuration(orders: Path) -> dict[str, object]:
    return {
        "cluster_name": "test",
        "max_workers": MOST_NODES,
        "idle_timeout_minutes": SECONDS_IDLE / 60,
        "provider": {
            "type": "external",
            "module": "ray_provider.Provider",
            "orders": str(orders),
            # As under KubeRay: a machine starts Ray by itself, and nothing logs in to it.
            "disable_node_updaters": True,
            "disable_launch_config_check": True,
            "worker_liveness_check": False,
        },
        "head_node_type": "head",
        "available_node_types": {
            "head": {"resources": {"CPU": 0}, "node_config": {}, "max_workers": 0},
            "worker": {"resources": {"CPU": CPUS}, "node_config": {}, "max_workers": MOST_NODES},
        },
        "auth": {},
        "file_mounts": {},
        "cluster_synced_files": [],
        **{
            f"{step}_commands": []
            for step in (
                "initialization",
                "setup",
                "head_setup",
                "worker_setup",
                "head_start_ray",
                "worker_start_ray",
            )
        },
    }


def _identity(number: int, kind: str) -> dict[str, str]:
    return {"RAY_CLOUD_INSTANCE_ID": str(number), "RAY_NODE_TYPE_NAME": kind}


class Cloud(Cluster):
    """`version` is the autoscaler's, 1 or 2."""

    def __init__(self, version: int, hidden: list[Path]) -> None:
        self._orders = Path.home() / "orders"
        self._orders.mkdir()
        configuration = Path.home() / "autoscaler.json"
        configuration.write_text(json.dumps(_configuration(self._orders)))
        os.environ |= _identity(1, "head") | {
            "RAY_enable_autoscaler_v2": str(version - 1),
            "AUTOSCALER_UPDATE_INTERVAL_S": "1",
            "PYTHONPATH": str(Path(__file__).resolve().parent),
        }
        super().__init__(hidden, autoscaling_config=str(configuration))
        # While it is clear, the machines that are ordered do not start.
        self.is_delivering = threading.Event()
        self.is_delivering.set()
        threading.Thread(target=self._follow_orders, daemon=True).start()

    def ordered(self) -> set[str]:
        return {f"node{path.name}" for path in self._orders.iterdir()}

    def reclaim(self, node: Node) -> None:
        """As a cloud takes back a spot machine, with no warning."""
        node.kill()
        (self._orders / node.name.removeprefix("node")).unlink()

    def _follow_orders(self) -> None:
        started: set[str] = set()
        while True:
            time.sleep(0.1)
            ordered = self.ordered()
            for node in [node for node in self.nodes if node.name not in ordered]:
                node.kill()
                self.nodes.remove(node)
            for name in sorted(ordered - started) if self.is_delivering.is_set() else []:
                started.add(name)
                number = int(name.removeprefix("node"))
                self.boot(number, CPUS, 0, {}, _identity(number, "worker"))
