"""Which thread samples which block, and when. The order changes the speed, never the result."""

from collections.abc import Callable, Sequence
from heapq import heappop, heappush
from itertools import product
from threading import Condition

from topickin.parallel import run_all

SampleBlock = Callable[[int, int, int], None]
"""Takes the numbers of a chain, a shard and a diagonal."""


def run_blocks(sample: SampleBlock, chains: int, groups: Sequence[int], shifts: range, threads: int) -> None:
    """Sample these diagonals of these shards in every chain. For more than one, all shards must be given.

    A block waits only for the two that last had its rows and its columns, so threads seldom idle. Each
    thread keeps to its own chains or shards while it can, since their counts are in its caches.
    """
    tracks = list(product(range(chains), groups))
    busy = min(threads, len(tracks))
    schedule = _Schedule(len(tracks), len(groups), shifts, busy)

    def work(thread: int) -> None:
        try:
            while (block := schedule.take(thread)) is not None:
                shift, track = block
                sample(*tracks[track], shift)
                schedule.end(track)
        except BaseException:
            schedule.abandon()
            raise

    run_all(work, range(busy), threads)


class _Schedule:
    """The blocks that may start, as (diagonal, track). A track is one shard of one chain."""

    def __init__(self, tracks: int, shards: int, shifts: range, threads: int) -> None:
        self._shards, self._end, self._left = shards, shifts.stop, tracks * len(shifts)
        self._reached, self._changed = [shifts.start] * tracks, Condition()
        self._heaps: list[list[tuple[int, int]]] = [[] for _ in range(threads)]
        for track in range(tracks):
            self._heap_of(track).append((shifts.start, track))

    def take(self, thread: int) -> tuple[int, int] | None:
        """Wait for a block: the thread's own earliest, or else another's. None once all have been taken."""
        with self._changed:
            while self._left > 0:
                if heap := self._heaps[thread] or max(self._heaps, key=len):
                    self._left -= 1
                    if not self._left:
                        self._changed.notify_all()
                    return heappop(heap)
                self._changed.wait()
        return None

    def end(self, track: int) -> None:
        """The shard may now go on, and so may the one below, which needs these columns next."""
        first, reached = track - track % self._shards, self._reached
        above, below = (first + (track + step) % self._shards for step in (1, -1))
        with self._changed:
            reached[track] = shift = reached[track] + 1
            for its, is_free in ((track, reached[above] >= shift), (below, reached[below] == shift)):
                if is_free and shift < self._end:
                    heappush(self._heap_of(its), (shift, its))
                    self._changed.notify()

    def abandon(self) -> None:
        with self._changed:
            self._left = 0
            self._changed.notify_all()

    def _heap_of(self, track: int) -> list[tuple[int, int]]:
        return self._heaps[track * len(self._heaps) // len(self._reached)]
