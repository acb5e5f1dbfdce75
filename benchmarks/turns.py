"""Runs several jobs of `messaging/patterns.c` at once, and lets them take turns batch by batch.

A shared machine changes its speed from second to second, by more than the contenders differ. Turns
of milliseconds give them all the same machine. A job sleeps in a read between its turns.
"""

import os
import socket
import statistics
import struct
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from harness import SECONDS_FOR_A_RUN, BenchmarkError, Contender, Measure

BATCHES = 31
TIME = struct.Struct("d")
# A command, and what it adds to the environment.
Launch = tuple[list[str], dict[str, str]]


class Job:
    def __init__(self, launch: Launch, ranks: int, cleanup: ExitStack) -> None:
        self.command, environment = launch
        self.output = cleanup.enter_context(tempfile.TemporaryFile("w+"))  # noqa: SIM115
        self.ranks: list[socket.socket] = []
        self.seconds: list[float] = []
        with socket.create_server(("127.0.0.1", 0)) as door:
            self.process = subprocess.Popen(
                [*self.command, "turns", str(door.getsockname()[1])],
                env={**os.environ, **environment},
                stdin=subprocess.DEVNULL,
                stdout=self.output,
                stderr=subprocess.STDOUT,
            )
            cleanup.callback(self.stop)
            door.settimeout(SECONDS_FOR_A_RUN)
            try:
                self.ranks = [cleanup.enter_context(door.accept()[0]) for _ in range(ranks)]
            except TimeoutError:
                raise self.failure("did not start") from None
        self.collect()

    def collect(self, signal: bytes = b"") -> float:
        """Waits until every rank sleeps again. Only rank 0 reports a time above zero."""
        try:
            for rank in self.ranks:
                rank.settimeout(SECONDS_FOR_A_RUN)
                rank.sendall(signal)
            return max(float(TIME.unpack(rank.recv(TIME.size))[0]) for rank in self.ranks)
        except (OSError, struct.error):
            raise self.failure("did not finish a batch") from None

    def run_batch(self) -> None:
        self.seconds.append(self.collect(b"!"))

    def finish(self) -> float:
        """The ranks now check what they have received."""
        for rank in self.ranks:
            rank.close()
        try:
            if self.process.wait(SECONDS_FOR_A_RUN) != 0:
                raise self.failure(f"exited with {self.process.returncode}")
        except subprocess.TimeoutExpired:
            raise self.failure("did not end") from None
        return statistics.median(self.seconds)

    def stop(self) -> None:
        # A launcher that is asked to stop ends its ranks; one that is killed may leave them.
        self.process.terminate()
        try:
            self.process.wait(5)
        except subprocess.TimeoutExpired:
            self.process.kill()

    def failure(self, what: str) -> BenchmarkError:
        self.stop()
        self.output.seek(0)
        return BenchmarkError(f"{' '.join(self.command)} {what}:\n{self.output.read()}")


def take_turns(launches: Sequence[Launch], ranks: int) -> list[float | str]:
    """The median time of each, or why it has none."""
    results: dict[int, float | str] = {}
    jobs: dict[int, Job] = {}

    @contextmanager
    def attempt(index: int) -> Iterator[None]:
        try:
            yield
        except BenchmarkError as error:
            results[index] = str(error)
            jobs.pop(index, None)

    with ExitStack() as cleanup:
        for index, launch in enumerate(launches):
            with attempt(index):
                jobs[index] = Job(launch, ranks, cleanup)
        for batch in range(BATCHES):
            for index in sorted(jobs, key=lambda index: (index - batch) % len(launches)):
                with attempt(index):
                    jobs[index].run_batch()
        for index in list(jobs):
            with attempt(index):
                results[index] = jobs[index].finish()
    return [results[index] for index in range(len(launches))]


@dataclass
class InTurns(Measure):
    """Ours and the peers run together. Those with targets of their own run after them."""

    ranks: int = 2
    run_together: Callable[[Sequence[Launch], int], list[float | str]] = take_turns

    def run_round(self, contenders: list[Contender]) -> None:
        together = [each for each in contenders if each.own_target is None]
        launches = [(each.command, each.environment) for each in together]
        for each, result in zip(together, self.run_together(launches, self.ranks), strict=True):
            if not isinstance(result, str):
                each.seconds.append(result)
            elif each is self.contenders[0]:
                raise BenchmarkError(result)
            else:
                self.give_up_on(each, result)
        super().run_round([each for each in contenders if each.own_target is not None])

    def ratios_to(self, other: Contender) -> list[float]:
        """Those that took turns had the same machine, so each round gives a ratio of its own."""
        if other.own_target is not None:
            return super().ratios_to(other)
        rounds = zip(self.contenders[0].seconds, other.seconds, strict=False)
        return [ours / theirs for ours, theirs in rounds]
