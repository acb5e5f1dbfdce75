"""Times datagrams there and back. Both ends spin on a core of their own, as ranks do.

Usage: round_trip.py echo|time ADDRESS
"""

import contextlib
import os
import socket
import statistics
import sys
import time

PORT = 7
TRIPS = 200
SECONDS = 10


def receive(end: socket.socket, deadline: float) -> tuple[bytes, tuple[str, int]]:
    while time.monotonic() < deadline:
        with contextlib.suppress(BlockingIOError):
            return end.recvfrom(8, socket.MSG_DONTWAIT)
    sys.exit("the other end does not answer")


def main() -> None:
    role, address = sys.argv[1:]
    cores = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, [cores[-1 if role == "echo" else 0]])
    deadline = time.monotonic() + SECONDS
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as end:
        if role == "echo":
            end.bind((address, PORT))
            print("ready", flush=True)
            for _ in range(TRIPS):
                end.sendto(*receive(end, deadline))
            return
        seconds = []
        for _ in range(TRIPS):
            start = time.perf_counter()
            end.sendto(bytes(8), (address, PORT))
            receive(end, deadline)
            seconds.append(time.perf_counter() - start)
    print(statistics.median(seconds), statistics.quantiles(seconds, n=10)[-1])


if __name__ == "__main__":
    main()
