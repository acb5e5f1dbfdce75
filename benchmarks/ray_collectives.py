"""The patterns of messaging/patterns.c in ray.util.collective, over Gloo."""

import os
import statistics
import time

BATCHES = 31
BATCH_SECONDS = 0.005


class Member:
    """An actor for one of two ranks."""

    def join(self, rank: int, group: str) -> None:
        # It is not bound to a core, since Gloo has a second thread and is then far slower.
        os.environ["GLOO_SOCKET_IFNAME"] = "lo"
        from ray.util import collective

        collective.init_collective_group(2, rank, backend="gloo", group_name=group)
        self.rank, self.group = rank, group

    def measure(self, pattern: str, size: int) -> float:
        """The seconds of one message or collective."""
        import torch
        from ray.util import collective

        rank, group = self.rank, self.group
        outgoing = torch.full([size // 8], rank + 1.0, dtype=torch.float64)
        incoming = torch.zeros_like(outgoing)

        def ping_pong() -> None:
            if rank == 0:
                collective.send(outgoing, 1, group)
            collective.recv(incoming, 1 - rank, group)
            if rank == 1:
                collective.send(outgoing, 0, group)

        def broadcast() -> None:
            for root in range(2):
                collective.broadcast(outgoing if rank == root else incoming, root, group)

        def allreduce() -> None:
            # It works only in place, so it is spared a copy, and sums zeros until the check.
            collective.allreduce(incoming, group)

        repeat, operations, expected = {
            "ping-pong": (ping_pong, 2, 2 - rank),
            "broadcast": (broadcast, 2, 2 - rank),
            "allreduce": (allreduce, 1, 3),
        }[pattern]

        def batch(repeats: int) -> float:
            start = time.perf_counter()
            for _ in range(repeats):
                repeat()
            return (time.perf_counter() - start) / repeats

        batch(8)
        agreed = torch.tensor([2 + int(BATCH_SECONDS / batch(4))])
        collective.broadcast(agreed, 0, group)
        seconds = statistics.median(batch(int(agreed)) for _ in range(BATCHES))
        incoming.copy_(outgoing)
        repeat()
        if not bool((incoming == expected).all()):
            raise RuntimeError("a message arrived damaged")
        return seconds / operations
