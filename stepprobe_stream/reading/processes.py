"""Forked workers, with as much of an Executor's interface as the scheduler needs.

The standard pool takes over a tenth of a typical run to import and start, as
benchmarks/plumbing.py shows, and its workers outlive a parent that is killed.
"""

import gc
import os
import pickle
import select
import signal
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn

from stepprobe_stream.reading.options import Observer

FITS_A_PIPE = 4096  # a longer call waits for an idle worker, or each could block on the other


class Future:
    """Its answer is None if the worker was lost."""

    def __init__(self, pool: "Processes", call: bytes) -> None:
        self.pool, self.call = pool, call
        self.is_done = False
        self.answer: Any = None

    def done(self, timeout: float = 0.0) -> bool:
        while not (self.is_done or self.pool.is_broken) and self.pool.collect(timeout):
            pass
        return self.is_done or self.pool.is_broken

    def result(self, timeout: float) -> Any:
        if not self.done(timeout):
            raise TimeoutError
        if isinstance(self.answer, Exception):
            raise self.answer
        return self.answer


class Worker:
    def __init__(self) -> None:
        their_calls, self.calls = os.pipe()
        self.answers, their_answers = os.pipe()
        self.waiting: deque[Future] = deque()
        try:
            self.pid = os.fork()
            if self.pid == 0:
                _serve(their_calls, their_answers)
        except OSError:
            self.hang_up()
            raise
        finally:
            os.close(their_calls)
            os.close(their_answers)

    def hang_up(self) -> None:
        os.close(self.calls)
        os.close(self.answers)


class Processes:
    """Each worker has two calls at most, so a slow core is simply given fewer."""

    def __init__(self, count: int, observer: Observer) -> None:
        self.count, self.observer = count, observer
        self.workers: list[Worker] = []
        self.unsent: deque[Future] = deque()
        self.is_broken = False

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future:
        future = Future(self, pickle.dumps((function, arguments)))
        self.unsent.append(future)
        self.collect(0.0)
        return future

    def collect(self, timeout: float) -> bool:
        """Hand out calls, and take the answers that are ready. True if there was one."""
        try:
            self._hand_out()
            busy = {each.answers: each for each in self.workers if each.waiting}
            poll = select.poll()
            for answers in busy:
                poll.register(answers, select.POLLIN)
            ready = poll.poll(1000 * timeout)
            for answers, _ in ready:
                future = busy[answers].waiting.popleft()
                future.answer, future.is_done = _receive(answers), True
        except (OSError, EOFError) as error:
            cause = (
                "a worker died"
                if isinstance(error, (EOFError, BrokenPipeError))
                else f"no worker could start ({error})"
            )
            if not self.is_broken:
                self.observer.on_note(f"{cause}, so the rest is read in one process")
            self.is_broken = True
            return False
        return bool(ready)

    def _hand_out(self) -> None:
        while self.unsent and not self.is_broken:
            if len(self.workers) < self.count:
                self.workers.append(Worker())
            worker = min(self.workers, key=lambda each: len(each.waiting))
            if len(worker.waiting) > (len(self.unsent[0].call) < FITS_A_PIPE):
                break
            worker.waiting.append(self.unsent.popleft())
            _send(worker.calls, worker.waiting[-1].call)

    def on_wait(self) -> None:
        pass

    def shutdown(self) -> None:
        for worker in self.workers:
            with suppress(OSError):  # where SIGCHLD is ignored, the dead are gone at once
                os.kill(worker.pid, signal.SIGKILL)
            worker.hang_up()
        for worker in self.workers:
            with suppress(OSError):
                os.waitpid(worker.pid, 0)


def _serve(calls: int, answers: int) -> NoReturn:
    """Ends when the parent does, since nothing else holds the other end of `calls`."""
    try:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_IGN)  # the parent decides
        gc.freeze()  # collecting the parent's objects would copy their pages and close their files
        low, high = sorted([calls, answers])
        for first, last in [(3, low), (low + 1, high), (high + 1, os.sysconf("SC_OPEN_MAX"))]:
            os.closerange(first, last)
        while True:
            function, arguments = _receive(calls)
            try:
                answer = function(*arguments)
            except FileNotFoundError:  # rotated since
                answer = None
            except Exception as error:
                answer = error
            _send(answers, pickle.dumps(answer))
    finally:
        os._exit(0)


def _send(descriptor: int, content: bytes) -> None:
    with open(descriptor, "wb", closefd=False) as pipe:
        pipe.write(len(content).to_bytes(8) + content)


def _receive(descriptor: int) -> Any:
    return pickle.loads(_read(descriptor, int.from_bytes(_read(descriptor, 8))))


def _read(descriptor: int, size: int) -> bytearray:
    content = bytearray()
    while len(content) < size:
        if not (more := os.read(descriptor, min(size - len(content), 1 << 16))):
            raise EOFError
        content += more
    return content
