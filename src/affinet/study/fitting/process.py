"""An interpreter that answers messages, watched together with every process that it starts.

Process pools such as pebble and loky run only the Python that they are in, and a method may be
in R or in another Python. Messages pass through named pipes, so the method may print freely and
its command may be a wrapper.
"""

import os
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import psutil

from affinet.study.fitting.guest.serve import LENGTH

POLL_SECONDS = 0.1

# A watcher ends the whole group once our pipe to it closes, as it does even after kill -9. When
# memory runs out, Linux is asked to choose the method before anything else.
_GUARD = """
exec 3<&0 </dev/null
( (read -r _ <&3; rm -rf -- "$0"; kill -s KILL 0) >/dev/null 2>&1 & )
{ echo 1000 >/proc/self/oom_score_adj; } 2>/dev/null
exec "$@" 3<&-
"""


class Ended(Exception):
    """The interpreter ended without answering. A negative status is a signal's number."""

    def __init__(self, status: int) -> None:
        self.status = status


class Process:
    """Runs ``command REQUESTS ANSWERS``, with all that it prints going to ``output``."""

    def __init__(self, command: list[str], output: IO[Any] | None, litters: bool) -> None:
        """``litters`` says to keep its temporary files where they go when it is killed."""
        self._folder = tempfile.TemporaryDirectory(prefix="affinet-", ignore_cleanup_errors=True)
        pipes = [Path(self._folder.name, name) for name in ("requests", "answers")]
        for pipe in pipes:
            os.mkfifo(pipe)
        # Holding both ends, we never wait for the other side to open one.
        self._requests, self._answers = (os.open(p, os.O_RDWR | os.O_NONBLOCK) for p in pipes)
        scratch = {"TMPDIR": self._folder.name} if litters else {}
        self._child = subprocess.Popen(
            ["sh", "-c", _GUARD, self._folder.name, *command, *pipes],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            # Sets of text are then in the same order in every worker.
            env={"PYTHONHASHSEED": "0", **os.environ, **scratch},
            process_group=0,
        )
        self.megabytes = 0.0
        self._sampled = 0.0
        self._cpu: dict[int, float] = {}
        self._orphans: set[int] = set()
        self._departed = 0.0

    def ask(self, request: bytes | None, check: Callable[[], None]) -> bytes:
        """Send a message, if any, and wait for one. ``check`` may raise to stop waiting."""
        unsent = memoryview(b"" if request is None else LENGTH.pack(len(request)) + request)
        answer = bytearray()
        while len(answer) < LENGTH.size + (LENGTH.unpack_from(answer)[0] if answer[7:8] else 0):
            status = self._child.poll()
            readable, writable, _ = select.select(
                [self._answers], [self._requests] if unsent else [], [], POLL_SECONDS
            )
            if writable:
                unsent = unsent[os.write(self._requests, unsent) :]
            if readable:
                answer += os.read(self._answers, 1 << 16)
            elif status is not None:
                raise Ended(status)
            elif not writable:
                self._sample()
                check()
        # Beside the interpreter and the watcher, most methods have no process to look at.
        if len(self._cpu) > 2 or time.monotonic() - self._sampled > POLL_SECONDS:
            self._sample()
        return bytes(answer[LENGTH.size :])

    def cpu_seconds(self, but_for: int = 0) -> float:
        """Of all processes, as last seen. The interpreter knows its own more precisely."""
        return self._departed + sum(cpu for pid, cpu in self._cpu.items() if pid != but_for)

    @property
    def has_ended(self) -> bool:
        return self._child.returncode is not None

    def signal(self, pid: int, number: int) -> None:
        """Signal one of the processes, and give it a moment to react."""
        if pid in self._cpu:
            with suppress(ProcessLookupError):
                os.kill(pid, number)
                time.sleep(POLL_SECONDS)

    def finish(self) -> None:
        """Send the empty message, and give the interpreter a moment to tidy up."""
        with suppress(subprocess.TimeoutExpired, BlockingIOError):
            os.write(self._requests, LENGTH.pack(0))
            self._child.wait(2)
        self.kill()

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._child.pid, signal.SIGKILL)
        self._child.communicate()
        os.close(self._requests)
        os.close(self._answers)
        self._folder.cleanup()

    def _sample(self) -> None:
        cpu, parents, resident = {}, {}, 0
        for pid in psutil.pids():
            with suppress(OSError, psutil.Error):
                if os.getpgid(pid) == self._child.pid:
                    member = psutil.Process(pid)
                    with member.oneshot():
                        cpu[pid], parents[pid] = sum(member.cpu_times()[:4]), member.ppid()
                        resident += member.memory_info().rss
        # A parent takes over the time of a child that ends. An orphan's would be lost.
        self._departed += sum(self._cpu[pid] for pid in self._orphans - cpu.keys())
        self._orphans = {pid for pid, parent in parents.items() if parent not in cpu}
        self._cpu, self._sampled, self.megabytes = cpu, time.monotonic(), resident / 2**20
