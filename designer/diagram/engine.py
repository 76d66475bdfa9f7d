"""Runs Graphviz in worker processes, which are reused and held to a time limit."""

import atexit
import os
import pickle
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from threading import BoundedSemaphore, Lock, Thread

from designer import limits, stopping
from designer.diagram.fonts import font_settings
from designer.errors import InputError

_ADVICE = "Focus on one entity, choose a subject area or collapse the fields."
# Memory that a C library has taken is only given back when its process ends.
_JOBS_PER_WORKER = 200
# More than any one caller can ask for at once.
_LANE_WIDTH = limits.FILES_AT_ONCE + limits.ADVICE_AT_ONCE + 1


class DiagramError(InputError):
    """Graphviz crashed, or did not finish in time."""


class Worker:
    def __init__(self) -> None:
        # Not multiprocessing, which would import the caller's main module all over again.
        self.process = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("worker.py"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"FONTCONFIG_FILE": font_settings()},
        )
        self.jobs = 0

    def draw(self, sources: list[str], file_format: str, seconds: float) -> list[bytes]:
        requests, answers = self.process.stdin, self.process.stdout
        assert requests is not None
        assert answers is not None
        drawn: list[list[bytes]] = []

        def exchange() -> None:
            with suppress(OSError, ValueError, EOFError, pickle.UnpicklingError):
                pickle.dump((sources, file_format, seconds), requests)
                requests.flush()
                drawn.append(pickle.load(answers))

        def is_over(within: float) -> bool:
            messenger.join(within)
            return not messenger.is_alive()

        self.jobs += 1
        messenger = Thread(target=exchange, daemon=True)
        messenger.start()
        in_time = stopping.wait(is_over, seconds)
        if not (in_time and drawn):
            # Graphviz reads from a temporary file. If there is no room for one, say that instead.
            with TemporaryFile() as trial:
                trial.write(max(sources, key=len).encode())
            problem = "failed" if in_time else f"took more than {seconds:g} seconds"
            raise DiagramError(f"Laying out the diagram {problem}. {_ADVICE}")
        return drawn[0]

    def stop(self) -> None:
        self.process.kill()
        with suppress(OSError), self.process:
            pass  # Leaving closes the pipes and collects the exit status.


class Pool:
    """Heavy layouts queue apart from light ones, so that they cannot take every worker."""

    def __init__(self, light: int = _LANE_WIDTH, heavy: int = _LANE_WIDTH) -> None:
        self.lanes = {False: BoundedSemaphore(light), True: BoundedSemaphore(heavy)}
        self.idle: list[Worker] = []
        self._turn = Lock()

    def draw(
        self, source: str, file_format: str, *, heavy: bool, seconds: float = limits.DIAGRAM_SECONDS
    ) -> bytes:
        return self.draw_all([source], file_format, heavy=heavy, seconds=seconds)[0]

    def draw_all(
        self,
        sources: list[str],
        file_format: str,
        *,
        heavy: bool,
        seconds: float = limits.DIAGRAM_SECONDS,
    ) -> list[bytes]:
        """A graph's `layout` attribute chooses another engine than dot."""
        if not stopping.wait(lambda within: self.lanes[heavy].acquire(timeout=within), seconds):
            raise DiagramError("Too many diagrams are being laid out. Try again in a moment.")
        try:
            worker = self._take()
            try:
                drawings = worker.draw(sources, file_format, seconds)
            except BaseException:
                worker.stop()
                raise
            with self._turn:
                self.idle.append(worker)
            return drawings
        finally:
            self.lanes[heavy].release()

    def _take(self) -> Worker:
        with self._turn:
            while self.idle:
                worker = self.idle.pop()
                if worker.process.poll() is None and worker.jobs < _JOBS_PER_WORKER:
                    return worker
                worker.stop()
        return Worker()

    def close(self) -> None:
        with self._turn:
            while self.idle:
                self.idle.pop().stop()


POOL = Pool()
atexit.register(POOL.close)
