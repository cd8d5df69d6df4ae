"""Helper processes, for work that holds the GIL.

`multiprocessing` would either fork a process that has threads, or run the user's script again in each child.
These children import only what their tasks need, and end when their pipes close, even if we are killed.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

from topickin.parallel import Result, Task, run_all

_ONE_THREAD = {"POLARS_MAX_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class Helpers:
    """Runs tasks in these processes or, if there are none, in this one."""

    def __init__(self, processes: Sequence[subprocess.Popen[bytes]] = ()) -> None:
        self._idle = list(processes)
        self.at_once = max(1, len(processes))

    def map(self, function: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterable[Result]:
        """The function and the tasks must be such as can be pickled."""
        if not self._idle:
            return map(function, tasks)
        return run_all(lambda task: self._run(partial(function, task)), tasks, self.at_once)

    def _run(self, call: Callable[[], Result]) -> Result:
        process: Any = self._idle.pop()
        try:
            _send(call, process.stdin)
            return pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            process.kill()
            return call()  # if the task is at fault, its error is raised here
        finally:
            self._idle.append(process)


@contextmanager
def helpers(count: int, warm_up: Callable[[], object]) -> Iterator[Helpers]:
    """Start so many processes, or as many as the system allows. Each calls `warm_up` while we go on."""
    environment = os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    processes = []
    with ExitStack() as stack:
        with suppress(OSError):
            for _ in range(count):
                process = subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    env=environment,
                )
                stack.callback(_end, process)
                _send(warm_up, process.stdin)
                processes.append(process)
        yield Helpers(processes)


def _end(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), process:  # closing flushes what a dead child never took
        process.kill()


def _send(message: object, pipe: Any) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


def _serve() -> None:
    """Ends with an `EOFError` that nobody sees."""
    pickle.load(sys.stdin.buffer)()
    while True:
        _send(pickle.load(sys.stdin.buffer)(), sys.stdout.buffer)


if __name__ == "__main__":
    _serve()
