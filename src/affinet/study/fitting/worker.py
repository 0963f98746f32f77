"""One long-lived interpreter for a method's fits, replaced whenever a fit takes it down."""

import io
import signal
import time
from dataclasses import replace
from typing import IO, Any

from affinet.errors import InputError
from affinet.study.design import fit_seed
from affinet.study.failures import one_line
from affinet.study.fitting import r_values
from affinet.study.fitting.guest import serve
from affinet.study.fitting.guest.arrays import as_estimates, pack, unpack
from affinet.study.fitting.process import Ended, Process
from affinet.study.records import Record
from affinet.study.replicate import Method

# Beside a method's timeout, for loading its libraries and for its warm-up.
START_SECONDS = 600

TIMEOUT, MAX_MEMORY, NO_MEMORY = "timeout", "max_mem_mb", "memory"

# A scheduler that ends a job sends these to all its processes, and perhaps to the worker first.
_FROM_OUTSIDE = signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGKILL


class _Stop(Exception):
    """A fit has passed one of its method's limits."""


def within_limits(fit: Record, method: Method, granted_mb: float) -> Record | None:
    """What the method's present limits make of a fit, or None if it might now get further."""
    if method.timeout and fit.wall >= method.timeout:
        error = f"fit: timeout: no answer in {method.timeout:g} s"
    elif method.max_mem_mb and fit.peak_mb >= method.max_mem_mb:
        error = f"fit: out of memory: over max_mem_mb, {method.max_mem_mb:g} MB"
    else:
        relaxed = granted_mb > fit.granted_mb if fit.stopped == NO_MEMORY else fit.stopped
        return None if relaxed else fit
    return replace(fit, packed=b"", error=error, warning="")


class Worker:
    """Starts on the first fit. All that the method prints goes to ``output``."""

    def __init__(self, method: Method, output: IO[Any] | None = None) -> None:
        self._method, self._output = method, output
        self._process: Process | None = None
        self._clock, self._pid = 0.0, 0
        self.fits_since_start = 0

    def fit(self, dataset_seed: int, options: dict[str, Any], packed: list[bytes]) -> Record:
        """``packed`` has the data, and for an oracle the truth."""
        try:
            request = self._request(fit_seed(dataset_seed, self._method.name), options, packed)
        except ValueError as error:
            return Record(dataset_seed, error=f"fit: ValueError: {error}")
        was_used = self._process is not None
        fit, status = self._attempt(dataset_seed, request)
        # Neither a signal from outside nor what earlier fits leaked is this fit's doing.
        if -status in _FROM_OUTSIDE or (was_used and fit.stopped in (MAX_MEMORY, NO_MEMORY)):
            fit, _ = self._attempt(dataset_seed, request)
        return fit

    def close(self) -> None:
        if self._process:
            self._process.finish()
            self._process = None

    def _attempt(self, seed: int, request: bytes) -> tuple[Record, int]:
        process = self._process or self._start()
        before, began, peak, status = self._clock, time.monotonic(), 0.0, 0

        def check() -> None:
            nonlocal peak
            peak = max(peak, process.megabytes)
            if self._method.timeout and time.monotonic() - began >= self._method.timeout:
                raise _Stop(TIMEOUT)
            if self._method.max_mem_mb and peak >= self._method.max_mem_mb:
                raise _Stop(MAX_MEMORY)

        try:
            fit = self._read(seed, process, process.ask(request, check))
        except _Stop as stop:
            if not self._method.in_r:
                process.signal(self._pid, signal.SIGUSR1)  # Python then prints where it is.
            fit = Record(seed, stopped=str(stop))
        except Ended as ended:
            status = ended.status
            killed = status in (-signal.SIGKILL, 128 + signal.SIGKILL)
            error = "out of memory: killed by the system (SIGKILL)" if killed else _cause(status)
            fit = Record(seed, error=f"fit: {error}", stopped=NO_MEMORY if killed else "")
        wall = time.monotonic() - began
        self.fits_since_start += 1
        if fit.stopped or process.has_ended:
            self._clock = max(self._clock, process.cpu_seconds())
            self._kill()
        seconds = round(max(self._clock - before, 0), 6)
        return replace(fit, seconds=seconds, wall=wall, peak_mb=peak), status

    def _start(self) -> Process:
        method, began = self._method, time.monotonic()
        script = str(method.script_path) if method.script else ""
        arguments = [script] if method.in_r else [method.function, script]
        command = method.guest_command("serve") + arguments
        process = self._process = Process(command, self._output, litters=method.in_r)
        self.fits_since_start = 0

        def check() -> None:
            if method.timeout and time.monotonic() - began > method.timeout + START_SECONDS:
                raise _Stop(f"no answer in {method.timeout + START_SECONDS:g} s")

        try:
            error = self._read(0, process, process.ask(None, check), starting=True).error
        except (Ended, _Stop) as end:
            error = _cause(end.status) if isinstance(end, Ended) else str(end)
        if error:
            self._kill()
            what = method.script or method.function
            raise InputError(f"{method.name} cannot start {what}: {error.removeprefix('fit: ')}")
        return process

    def _kill(self) -> None:
        if self._process:
            self._process.kill()
            self._process = None

    def _request(self, seed: int, options: dict[str, Any], packed: list[bytes]) -> bytes:
        method = self._method
        if not method.in_r:
            header = {"name": method.name, "reports": method.reports}
            return serve.encode(header | {"seed": seed, "options": options}, *packed)
        data, *truth = map(unpack, packed)
        options = options | dict(zip(["truth"], truth, strict=False))
        seed %= r_values.LARGEST_INTEGER
        return r_values.to_r({"seed": seed, "options": options, "data": data})

    def _read(self, seed: int, process: Process, answer: bytes, starting: bool = False) -> Record:
        if self._method.in_r:
            file, packed = io.BytesIO(answer), b""
            header = {name: value.item() for name, value in r_values.from_r(file).items()}
            try:
                if not (starting or "error" in header):
                    result = r_values.from_r(file)
                    packed = pack(as_estimates(result, self._method.name, self._method.reports))
            except (KeyError, IndexError, TypeError) as fault:
                header["error"] = f"{type(fault).__name__}: {fault}"
        else:
            header, (packed,) = serve.decode(answer)
        self._pid = header["pid"]
        self._clock = header["clock"] + process.cpu_seconds(but_for=self._pid)
        stopped = NO_MEMORY if header.get("memory") else ""
        error = f"fit: {'out of memory: ' * bool(stopped)}{header.get('error')}"
        warning = one_line(header.get("warning", ""))
        return Record(seed, packed, one_line(error) * ("error" in header), warning, stopped=stopped)


def _cause(status: int) -> str:
    if status >= 0:
        return f"exit: the method ended its process, with status {status}"
    return f"crash: {next((s.name for s in signal.Signals if s == -status), f'signal {-status}')}"
