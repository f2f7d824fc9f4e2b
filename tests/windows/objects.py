"""The pipes and processes of Windows, for the tests that run there."""

import _winapi
import ctypes
import uuid
from contextlib import suppress
from ctypes import wintypes

_PROCESS_TERMINATE = 1


class Gate:
    """As support.Gate, with a named pipe for its FIFO."""

    def __init__(self):
        self.path = rf"\\.\pipe\gate-{uuid.uuid4()}"
        access = _winapi.PIPE_ACCESS_DUPLEX | _winapi.FILE_FLAG_OVERLAPPED
        self._end = _winapi.CreateNamedPipe(self.path, access, 0, 1, 0, 0, 0, _winapi.NULL)
        self._arrival = _winapi.ConnectNamedPipe(self._end, overlapped=True)

    def reached(self):
        _winapi.WaitForSingleObject(self._arrival.event, _winapi.INFINITE)
        return self

    def visitor(self):
        """The process that waits at the gate."""
        self.reached()
        pid = wintypes.ULONG()
        ask = ctypes.windll.kernel32.GetNamedPipeClientProcessId
        assert ask(wintypes.HANDLE(self._end), ctypes.byref(pid))
        return Process(pid.value)

    def abandoned(self):
        with suppress(BrokenPipeError):
            reading, _ = _winapi.ReadFile(self._end, 1, overlapped=True)
            reading.GetOverlappedResult(True)

    def open(self):
        self.reached()
        self.close()

    def close(self):
        if self._end is not None:
            self._arrival.cancel()
            _winapi.CloseHandle(self._end)
            self._end = None


class Process:
    """Its handle keeps the pid from going to another process."""

    def __init__(self, pid):
        self.pid = pid
        self._handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE | _PROCESS_TERMINATE, False, pid)

    def __del__(self):
        _winapi.CloseHandle(self._handle)

    def kill(self):
        _winapi.TerminateProcess(self._handle, 1)

    def is_running(self):
        return _winapi.WaitForSingleObject(self._handle, 0) == _winapi.WAIT_TIMEOUT

    def wait(self):
        _winapi.WaitForSingleObject(self._handle, _winapi.INFINITE)


def handle_count():
    """Of this process. Wine does not count them, so each possible one is tried."""
    flags = wintypes.DWORD()
    ask = ctypes.windll.kernel32.GetHandleInformation
    return sum(bool(ask(wintypes.HANDLE(n), ctypes.byref(flags))) for n in range(4, 16384, 4))
