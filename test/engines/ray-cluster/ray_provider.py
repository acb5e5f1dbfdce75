"""The plug-in through which Ray's autoscaler orders machines from ray_cloud.py.

A machine is an empty file, whose name is the last number of its address.
"""

import threading
from pathlib import Path
from typing import Any

from ray.autoscaler.node_provider import NodeProvider

HEAD = "1"


class Provider(NodeProvider):  # type: ignore[misc]
    def __init__(self, provider_config: dict[str, Any], cluster_name: str) -> None:
        super().__init__(provider_config, cluster_name)
        self._orders = Path(provider_config["orders"])
        self._lock = threading.Lock()
        self._tags = {HEAD: {"ray-node-type": "head", "ray-user-node-type": "head"}}

    def non_terminated_nodes(self, tag_filters: dict[str, str]) -> list[str]:
        with self._lock:
            chosen = [id for id, tags in self._tags.items() if tag_filters.items() <= tags.items()]
        return [id for id in chosen if self.is_running(id)]

    def is_running(self, node_id: str) -> bool:
        return node_id == HEAD or (self._orders / node_id).exists()

    def is_terminated(self, node_id: str) -> bool:
        return not self.is_running(node_id)

    def node_tags(self, node_id: str) -> dict[str, str]:
        return self._tags[node_id] | {"ray-node-status": "up-to-date"}

    def internal_ip(self, node_id: str) -> str:
        return f"127.0.0.{node_id}"

    def external_ip(self, node_id: str) -> str:
        return self.internal_ip(node_id)

    def create_node(self, node_config: dict[str, Any], tags: dict[str, str], count: int) -> None:
        with self._lock:
            for _ in range(count):
                id = str(len(self._tags) + 1)
                self._tags[id] = dict(tags)
                (self._orders / id).touch()

    def terminate_node(self, node_id: str) -> None:
        (self._orders / node_id).unlink(missing_ok=True)
