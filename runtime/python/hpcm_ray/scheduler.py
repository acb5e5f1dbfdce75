"""Places a job's agents on a Ray cluster for hpcm-run, and places them anew when one is lost."""

import logging
import socket
from pathlib import Path

import ray
from ray.exceptions import RayError

from hpcm_ray import node
from hpcm_ray.channel import Channel, JobError, outlast_stop_signals
from hpcm_ray.gang import Gang, Kit
from hpcm_ray.libraries import spare_libraries
from hpcm_ray.reservation import Demand, Reservation, Reserver

_MOST_TRIES = 3
# Ray offers released room again only after a moment.
_SECONDS_TO_FREE = 2
_SECONDS_BETWEEN_LOOKS = 0.5


def serve(channel: Channel, address: str, settings: dict[str, str]) -> None:
    """An empty `address` starts Ray here. `settings` are for the agents' environment."""
    try:
        _connect(address)
        # Only now, since connecting sets a handler of Ray's.
        outlast_stop_signals()
        channel.send("connected", ray.util.get_node_ip_address() if address else "127.0.0.1")
        _Job(channel, _fields(channel.receive()), settings, may_grow=bool(address)).run()
    finally:
        ray.shutdown()


def _connect(address: str) -> None:
    quiet = {"logging_level": logging.ERROR, "log_to_driver": False}
    try:
        if address:
            _knock(address)
            ray.init(address, **quiet)
        else:
            ray.init("local", include_dashboard=False, **quiet)
    except (OSError, OverflowError, ValueError, RuntimeError, RayError) as error:
        action = f"join the Ray cluster at '{address}'" if address else "start Ray"
        raise JobError(f"cannot {action}: {error}") from None
    ray.cloudpickle.register_pickle_by_value(node)


def _knock(address: str) -> None:
    """Ray would try a wrong address for many minutes, and say nothing."""
    host, _, port = address.rpartition(":")
    # Ray takes a local name for this node's outer address, where alone it may be listening.
    if host in ("localhost", "127.0.0.1", "[::1]"):
        host = ray.util.get_node_ip_address()
    if host:
        socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()


def _fields(message: list[str]) -> dict[str, str]:
    return dict(zip(message[1::2], message[2::2], strict=True))


class _Job:
    def __init__(
        self, channel: Channel, fields: dict[str, str], settings: dict[str, str], may_grow: bool
    ) -> None:
        self._channel, self._fields = channel, fields
        bundle = {name[5:]: float(fields[name]) for name in fields if name.startswith("each ")}
        patience = float(fields["patience"]) if may_grow else 0
        self._reserver = Reserver(Demand(bundle, fields["strategy"], patience), channel)
        files = {
            "hpcm-run": Path(fields["agent"]).read_bytes(),
            "keeper.py": Path(__file__).with_name("keeper.py").read_bytes(),
        }
        spares = spare_libraries(Path(fields["agent"]), fields["program"])
        files |= {f"lib/{name}": contents for name, contents in spares.items()}
        settings = settings | {
            "HPCM_AGENT_SECRET": fields["secret"],
            "HPCM_AGENT_TIMEOUT": fields["patience"],
        }
        self._kit = Kit(fields["coordinator"], fields["program"], files, settings)
        self._ranks = 0
        self._gangs = 0

    def run(self) -> None:
        gang = self._form(int(self._fields["least"]), int(self._fields["most"]))
        self._channel.send("started", str(self._ranks))
        insist = max(float(self._fields["pack-after"]), _SECONDS_TO_FREE)
        while True:
            was_packed = gang.reservation.count < self._ranks
            suspect = self._await_end(gang)
            has_grown = was_packed and gang.reservation.count == self._ranks
            gang = self._form(1, self._ranks, insist, self._disband(gang, suspect, has_grown))

    def _await_end(self, gang: Gang) -> str:
        """Returns the agent that is gone, if known. A packed gang gains room meanwhile."""
        missing = self._ranks - gang.reservation.count
        pending = self._reserver.ask(missing) if missing else None
        while True:
            while pending and not self._channel.has_message_within(_SECONDS_BETWEEN_LOOKS):
                if pending.is_granted_within(0):
                    gang.reservation.absorb(pending)
                    pending = None
                    self._channel.send("cramped", next(iter(gang.members)))
                else:
                    pending = self._reserver.renew(pending)
            request, agent = self._channel.receive()
            # An agent that dies before it has joined is missed only as a lack of room.
            if agent in gang.members if request == "replace" else gang.has_lost_agent():
                if pending:
                    pending.release()
                return agent

    def _disband(self, gang: Gang, suspect: str = "", keep: bool = False) -> Reservation | None:
        """With `keep`, it returns the gang's room if no node of that is lost."""
        lost = gang.disband(suspect)
        if keep and not lost and gang.reservation.is_granted_within(0):
            return gang.reservation
        for place in lost:
            self._reserver.avoid(place)
        # All of it, or Ray would later move the lost bundles too, and hold them twice.
        gang.reservation.release_and_settle()
        return None

    def _form(
        self, least: int, most: int, insist: float = 0, kept: Reservation | None = None
    ) -> Gang:
        for _ in range(_MOST_TRIES):
            reservation, kept = kept or self._reserver.reserve(least, most, insist), None
            ranks = self._ranks or reservation.count
            self._gangs += 1
            gang = Gang(reservation, self._gangs)
            try:
                gang.start(ranks, self._reserver.demand, self._kit)
            except RayError as error:
                failure = str(error)
                self._disband(gang)
                continue
            if reservation.count < ranks:
                self._channel.note(f"packing {ranks} ranks into room for {reservation.count}")
            self._ranks = ranks
            return gang
        raise JobError(f"cannot start the agents in {_MOST_TRIES} tries: {failure}")
