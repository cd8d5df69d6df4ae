"""Run a command's parallel tasks one by one, and work out from their times what many cores would take.

    python benchmarks/serial_path.py RESULT.json train DATA -o MODEL

The result is three times: all the work, the longest serial path, and a projection for 16 cores. Whatever
runs outside `run_all` and `run_blocks` counts as serial, imports and Polars' own threads too.
"""

import json
import sys
import time
from itertools import product
from pathlib import Path

import topickin.parallel

CORES = 16

_saved = [[0.0, 0.0]]
"""For each task under way, the seconds that endless cores, and `CORES`, would have saved within it."""


def run_in_turn(function, tasks, threads):
    results, works, paths, projections = [], [], [0.0], [0.0]
    for task in tasks:
        _saved.append([0.0, 0.0])
        began = time.perf_counter()
        results.append(function(task))
        works.append(time.perf_counter() - began)
        for times, saved in zip((paths, projections), _saved.pop(), strict=True):
            times.append(works[-1] - saved)
    _saved[-1][0] += sum(works) - max(*paths, sum(paths) / threads if threads < CORES else 0)
    _saved[-1][1] += sum(works) - max(*projections, sum(projections) / threads, sum(works) / CORES)
    return results


def run_blocks_in_turn(sample, chains, groups, shifts, threads):
    """A block can end no sooner than its own time after the two that it waits for."""
    work, ends = 0.0, [[0.0] * len(groups) for _ in range(chains)]
    for shift, chain in product(shifts, range(chains)):
        starts = list(map(max, ends[chain], ends[chain][1:] + ends[chain][:1]))
        for group in groups:
            began = time.perf_counter()
            sample(chain, group, shift)
            taken = time.perf_counter() - began
            work, ends[chain][group] = work + taken, starts[group] + taken
    path = max(map(max, ends))
    _saved[-1][0] += work - path
    _saved[-1][1] += work - max(path, work / CORES)


def main() -> None:
    began, result = time.perf_counter(), Path(sys.argv.pop(1))
    topickin.parallel.run_all = run_in_turn  # before any module imports it by name
    from topickin.lda.gibbs import schedule

    schedule.run_blocks = run_blocks_in_turn
    sys.argv += ["--threads", str(CORES)]
    from topickin.cli.app import app

    app(standalone_mode=False)
    work = time.perf_counter() - began
    result.write_text(json.dumps([work, *(work - saved for saved in _saved[0])]))


if __name__ == "__main__":
    main()
