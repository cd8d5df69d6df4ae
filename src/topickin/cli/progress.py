"""A progress bar with the rate and the time left, on standard error if that is a terminal."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

    from topickin.progress import Step


@contextmanager
def progress_bar() -> Iterator[Callable[[Step], None] | None]:
    """Yield the `progress` argument of a long job. The bar is gone when the block ends."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(20),
        TextColumn("{task.fields[pace]}", markup=False),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        yield _Follower(bar)


class _Follower:
    """Times each stage from its first step, which keeps compiling out of the rate."""

    def __init__(self, bar: Progress) -> None:
        self._bar, self._task = bar, bar.add_task("Starting", total=None, pace="")
        self._first: Step | None = None
        self._began = 0.0

    def __call__(self, step: Step) -> None:
        first = self._first
        if first is None or step.stage != first.stage or step.sweeps_done <= first.sweeps_done:
            self._first, self._began = step, time.perf_counter()
            self._bar.remove_task(self._task)
            self._task = self._bar.add_task(step.stage, total=step.sweeps, pace="")
        elif step.sweeps:
            rate = (step.sweeps_done - first.sweeps_done) / max(time.perf_counter() - self._began, 1e-9)
            minutes, seconds = divmod(round(max(step.sweeps - step.sweeps_done, 0) / rate), 60)
            pace = (
                f"{step.sweeps_done:,}/{step.sweeps:,}  "
                f"{rate * step.tokens_per_sweep / 1e6:,.1f}M tokens/s  {minutes}:{seconds:02} left"
            )
            self._bar.update(self._task, completed=step.sweeps_done, total=step.sweeps, pace=pace)
