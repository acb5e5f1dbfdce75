"""The socket to the hpcm-run that has started this process.

Each packet is a message: words that each end with a zero byte. The other end is
runtime/launcher/engines/ray/python_child.h.
"""

import os
import select
import signal
import socket

VERSION = "1"
_LONGEST = 1 << 16


class JobError(Exception):
    """Its text is for the user."""


class Dismissed(BaseException):
    """hpcm-run has ended, or needs this process no more."""


def outlast_stop_signals() -> None:
    """`ray job stop` signals every process of a job, and hpcm-run needs this one while it saves."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)


class Channel:
    def __init__(self, descriptor: int) -> None:
        self._socket = socket.socket(fileno=descriptor)
        self._socket.set_inheritable(False)

    def send(self, *words: str) -> None:
        try:
            self._socket.send(b"".join(os.fsencode(word[-4096:]) + b"\0" for word in words))
        except ConnectionError:
            raise Dismissed from None

    def receive(self) -> list[str]:
        try:
            packet = self._socket.recv(_LONGEST)
        except ConnectionError:
            packet = b""
        if not packet:
            raise Dismissed
        return [os.fsdecode(word) for word in packet.split(b"\0")[:-1]]

    def has_message_within(self, seconds: float) -> bool:
        poller = select.poll()
        poller.register(self._socket, select.POLLIN)
        return bool(poller.poll(seconds * 1000))

    def note(self, text: str) -> None:
        """Has hpcm-run tell the user."""
        self.send("note", text)

    def await_dismissal(self) -> None:
        """Takes no message away, so another thread may go on receiving."""
        poller = select.poll()
        poller.register(self._socket, select.POLLRDHUP)
        poller.poll()
