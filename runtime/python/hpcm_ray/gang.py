"""A job's agents: one on each node of a reservation."""

from dataclasses import dataclass
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from hpcm_ray import node
from hpcm_ray.channel import JobError
from hpcm_ray.reservation import Demand, Reservation

_PREEMPTED = 75
_GIVEN_UP = (1, 2, 126, 127)
_SECONDS_FOR_A_SUSPECT = 2
_SECONDS_FOR_OTHERS = 6


@dataclass
class Kit:
    """What every agent starts with."""

    coordinator: str
    program: str
    # The contents of the files in its folder, by their names.
    files: dict[str, bytes]
    settings: dict[str, str]


@dataclass
class _Member:
    node: str
    actor: Any


class Gang:
    def __init__(self, reservation: Reservation, number: int) -> None:
        self.reservation, self._number = reservation, number
        # By the name of each agent.
        self.members: dict[str, _Member] = {}

    def start(self, ranks: int, demand: Demand, kit: Kit) -> None:
        """Ranks share bundles if there are too few. Raises RayError if a node fails meanwhile."""
        count = self.reservation.count
        shares = [ranks // count + (bundle < ranks % count) for bundle in range(count)]
        try:
            gpus = self._gpus(demand.bundle.get("GPU", 0))
            # Put anew for each gang, or a node might wait for the copy that a lost one has.
            files = ray.put(kit.files)
            starts = []
            for index, (place, bundles) in enumerate(self.reservation.bundles_by_node().items()):
                order = node.Order(
                    coordinator=kit.coordinator,
                    name=f"ray-{self._number}-{index}",
                    program=kit.program,
                    cpus=int(demand.bundle["CPU"]),
                    bundles=[(gpus[bundle], shares[bundle]) for bundle in bundles],
                )
                within = self.reservation.options_within(bundles[0])
                actor = ray.remote(node.Node).options(**within).remote()
                self.members[order["name"]] = _Member(place, actor)
                starts.append(actor.start.remote(files, order, kit.settings))
            ray.get(starts)
        except RayTaskError as error:
            raise JobError(f"cannot start an agent: {error.cause}") from None

    def has_lost_agent(self) -> bool:
        """Raises JobError if one has given up by itself, as any other would too."""
        calls = {name: member.actor.ending.remote() for name, member in self.members.items()}
        endings = _answers(calls, _SECONDS_FOR_A_SUSPECT)
        for name, ending in endings.items():
            if ending and ending[0] in _GIVEN_UP:
                hosts = {each["NodeID"]: each["NodeManagerAddress"] for each in ray.nodes()}
                host = hosts[self.members[name].node]
                raise JobError(f"the agent on {host} exited with {ending[0]}: {ending[1]}")
        return any(endings.values())

    def disband(self, suspect: str = "") -> set[str]:
        """Returns the nodes to avoid: those that are silent, or whose agent has left unbidden."""
        calls = {
            name: member.actor.stop.remote(name == suspect) for name, member in self.members.items()
        }
        endings = _answers({suspect: calls.pop(suspect)}, _SECONDS_FOR_A_SUSPECT) if suspect else {}
        endings |= _answers(calls, _SECONDS_FOR_OTHERS)
        fit = {name for name, ending in endings.items() if ending and ending[0] <= 0}
        return {member.node for name, member in self.members.items() if name not in fit}

    def _gpus(self, each: float) -> list[str]:
        """Ray names a bundle's GPUs only to a task that runs in it."""
        bundles = range(self.reservation.count)
        if not each:
            return ["" for _ in bundles]
        # By default Ray would start a worker for each.
        task = ray.remote(num_gpus=each, max_calls=0)(node.own_gpus)
        places = map(self.reservation.options_within, bundles)
        return list(ray.get([task.options(**within).remote() for within in places]))


def _answers(calls: dict[str, Any], seconds: float) -> dict[str, node.Ending | None]:
    """Those that come in time. The agent of an actor that has died has had SIGTERM."""
    names = {call: name for name, call in calls.items()}
    ready = ray.wait(list(names), num_returns=len(names), timeout=seconds)[0] if names else []
    answers = {}
    for call in ready:
        try:
            answers[names[call]] = ray.get(call)
        except RayError:
            answers[names[call]] = (_PREEMPTED, "")
    return answers
