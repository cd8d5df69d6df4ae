"""How a caller follows a long job, and stops it."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

Result = TypeVar("Result")

_SECONDS_TO_STOP = 0.6


class Step(NamedTuple):
    """What the `progress` function of a long job is called with."""

    stage: str
    sweeps_done: int
    sweeps: int | None
    """None where the stage has no sweeps. While convergence decides, the most that there can be."""
    tokens_per_sweep: int


@dataclass
class Monitor:
    """What a job reports its steps to. A report raises `KeyboardInterrupt` once the caller has stopped it."""

    progress: Callable[[Step], None] | None = None
    stopped: threading.Event = field(default_factory=threading.Event)

    def report(self, stage: str, sweeps_done: int = 0, sweeps: int | None = None, tokens: int = 0) -> None:
        if self.stopped.is_set():
            raise KeyboardInterrupt
        if self.progress is not None:
            self.progress(Step(stage, sweeps_done, sweeps, tokens))


def run_monitored(job: Callable[[Monitor], Result], progress: Callable[[Step], None] | None) -> Result:
    """Run `job` beside the calling thread, which stays free to take Ctrl-C even while Numba compiles."""
    monitor, finished = Monitor(progress), threading.Event()
    outcome: dict[str, Any] = {}

    def work() -> None:
        try:
            outcome["result"] = job(monitor)
        except BaseException as error:
            outcome["error"] = error
        finally:
            finished.set()

    threading.Thread(target=work, name="topickin-training", daemon=True).start()
    try:
        while not finished.wait(0.1):  # an endless wait cannot be interrupted on Windows
            pass
    except KeyboardInterrupt:
        monitor.stopped.set()
        finished.wait(_SECONDS_TO_STOP)
        raise
    if "error" in outcome:
        raise outcome["error"]
    return outcome["result"]
