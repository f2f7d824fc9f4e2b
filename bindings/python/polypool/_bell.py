"""A queue's or a worker's descriptor, as a socket: all that Python can wait for on every system."""

import selectors
import socket
from contextlib import suppress

from . import _native as c
from ._errors import checked


class Bell:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        try:
            self.socket = socket.socket(fileno=checked(c.tp_descriptor_socket(descriptor)))
        except BaseException:
            c.tp_descriptor_close(descriptor)
            raise
        self.socket.setblocking(False)

    def rearm(self) -> None:
        """Call it after reading the socket, and before looking for what it announced."""
        c.tp_descriptor_clear(self._descriptor)

    def wait(self) -> None:
        with selectors.DefaultSelector() as selector:
            selector.register(self.socket, selectors.EVENT_READ)
            selector.select()
        with suppress(BlockingIOError):
            self.socket.recv(512)
        self.rearm()

    def close(self) -> None:
        self.socket.close()
        c.tp_descriptor_close(self._descriptor)
