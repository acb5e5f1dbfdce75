"""Reserves room for ranks in placement groups, with a bundle for each rank."""

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import ray
from ray.util import placement_group, placement_group_table, remove_placement_group
from ray.util.scheduling_strategies import PlacementGroupSchedulingStrategy

from hpcm_ray.channel import Channel, JobError

# Ray takes up to a minute to write off a node that has frozen.
_SECONDS_TO_AVOID = 90
_SECONDS_FOR_A_TRY = 2
_SECONDS_BEFORE_A_NOTE = 2
# What the autoscaler knows of free room, and of pending groups, is up to a second old.
_SECONDS_TO_REPORT = 1.5


@dataclass
class Demand:
    # What each rank needs, under Ray's names.
    bundle: dict[str, float]
    strategy: str
    # How long to wait for a cluster that is too small to grow.
    patience: float

    def room_in(self, resources: Mapping[str, float]) -> int:
        shares = (resources.get(name, 0) / amount for name, amount in self.bundle.items())
        return math.floor(min(shares) + 1e-6)

    def __str__(self) -> str:
        return ", ".join(
            f"{amount / 2**20:.0f} MiB" if name == "memory" else f"{amount:g} {name}"
            for name, amount in self.bundle.items()
        )


class Reservation:
    """It starts as one placement group, and may absorb others."""

    def __init__(self, demand: Demand, count: int, avoided: set[str]) -> None:
        self.count, self.avoided = count, avoided
        selector = {"ray.io/node-id": f"!in({','.join(sorted(avoided))})"}
        group = placement_group(
            [demand.bundle] * count,
            strategy=demand.strategy,
            bundle_label_selector=[selector] * count if avoided else None,
        )
        self._groups: list[Any] = [group]
        self._bundles = [(group, index) for index in range(count)]

    def absorb(self, other: "Reservation") -> None:
        self.count += other.count
        self._groups += other._groups
        self._bundles += other._bundles

    def is_granted_within(self, seconds: float, *, first_answer: bool = False) -> bool:
        deadline = time.monotonic() + seconds
        for group in self._groups:
            while (table := placement_group_table(group))["state"] != "CREATED":
                is_refused = table["stats"]["scheduling_state"] in ("NO_RESOURCES", "INFEASIBLE")
                if time.monotonic() >= deadline or (first_answer and is_refused):
                    return False
                time.sleep(0.02)
        return True

    def bundles_by_node(self) -> dict[str, list[int]]:
        places = {
            group.id: placement_group_table(group)["bundles_to_node_id"] for group in self._groups
        }
        nodes: dict[str, list[int]] = {}
        for bundle, (group, index) in enumerate(self._bundles):
            nodes.setdefault(places[group.id][index], []).append(bundle)
        return nodes

    def options_within(self, bundle: int) -> dict[str, Any]:
        """For a task or an actor that is to run there, and leave the CPUs to the ranks."""
        strategy = PlacementGroupSchedulingStrategy(*self._bundles[bundle])
        return {"num_cpus": 0, "scheduling_strategy": strategy}

    def release(self) -> None:
        for group in self._groups:
            remove_placement_group(group)

    def release_and_settle(self) -> None:
        """Before another request. An autoscaler that saw both at once would order too much."""
        self.release()
        time.sleep(_SECONDS_TO_REPORT)


class Reserver:
    def __init__(self, demand: Demand, channel: Channel) -> None:
        self.demand, self._channel = demand, channel
        self._avoided_until: dict[str, float] = {}

    def avoid(self, node: str) -> None:
        """For a node that is lost, though Ray may not know yet."""
        self._avoided_until[node] = time.monotonic() + _SECONDS_TO_AVOID

    def reserve(self, least: int, most: int, insist: float = 0) -> Reservation:
        """As many as are free, up to `most`; but for `insist` seconds, no fewer than that."""
        if insist > 0 and (whole := self._wait_for(most, insist)):
            return whole
        if least < most and (some := self._take_free(least, most)):
            return some
        reservation = self._wait_for(least, math.inf)
        assert reservation
        # A node that has joined, or work that has ended, may have left room for more.
        if more := self._take_free(1, most - least, held=least):
            reservation.absorb(more)
        return reservation

    def ask(self, count: int) -> Reservation:
        """It stays pending until it is granted, which is the demand that the autoscaler sees."""
        return Reservation(self.demand, count, self._avoided())

    def renew(self, pending: Reservation) -> Reservation:
        """Asks again if other nodes are to be avoided by now."""
        if pending.avoided == self._avoided():
            return pending
        pending.release()
        return self.ask(pending.count)

    def _avoided(self) -> set[str]:
        return {node for node, end in self._avoided_until.items() if time.monotonic() < end}

    def _capacity(self) -> int:
        """How many ranks the nodes would hold if they were idle."""
        avoided = self._avoided()
        nodes = [node for node in ray.nodes() if node["Alive"] and node["NodeID"] not in avoided]
        return sum(self.demand.room_in(node["Resources"]) for node in nodes)

    def _take_free(self, least: int, most: int, held: int = 0) -> Reservation | None:
        # Ray tells what is free only as a sum over nodes, and late. So that is only a hint.
        count = min(most, self._capacity() - held)
        while count >= least:
            attempt = self.ask(count)
            if attempt.is_granted_within(_SECONDS_FOR_A_TRY, first_answer=True):
                return attempt
            attempt.release()
            count = min(count - 1, max(least, self.demand.room_in(ray.available_resources())))
        return None

    def _wait_for(self, count: int, seconds: float) -> Reservation | None:
        start = last_hope = last_lack = time.monotonic()
        largest = 0
        pending = self.ask(count)
        ranks = f"{count} rank{'s' * (count != 1)} of {self.demand}"
        said = ""
        while not pending.is_granted_within(0.25):
            now, capacity = time.monotonic(), self._capacity()
            if now - start >= seconds:
                pending.release_and_settle()
                return None
            pending = self.renew(pending)
            if capacity >= count or capacity > largest:
                last_hope, largest = now, max(largest, capacity)
            if capacity >= count:
                note = f"waiting for other work to leave room for {ranks}"
                if now - last_lack < _SECONDS_BEFORE_A_NOTE:
                    continue
            else:
                last_lack = now
                lack = f"the cluster cannot fit {ranks}: its nodes hold {capacity} when idle"
                if math.isinf(seconds) and now - last_hope >= self.demand.patience:
                    pending.release()
                    advice = "; to wait longer for it to grow, set HPCM_AGENT_TIMEOUT"
                    raise JobError(lack + advice if self.demand.patience else lack)
                limit = self.demand.patience if math.isinf(seconds) else seconds
                setting = "HPCM_AGENT_TIMEOUT" if math.isinf(seconds) else "pack-after"
                note = f"{lack}; waiting up to {limit:g} s ({setting}) for it to grow"
            if note != said:
                self._channel.note(said := note)
        return pending
