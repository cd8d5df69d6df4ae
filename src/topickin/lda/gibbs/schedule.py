"""Which thread samples which block, and when. The order changes the speed, never the result."""

from collections.abc import Callable, Sequence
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
    lanes = list(product(range(chains), groups))
    busy, schedule = min(threads, len(lanes)), _Schedule(len(lanes), len(groups), shifts)

    def work(thread: int) -> None:
        own = range(thread * len(lanes) // busy, (thread + 1) * len(lanes) // busy)
        try:
            while (lane := schedule.take(own)) is not None:
                sample(*lanes[lane], schedule.reached[lane])
                schedule.end(lane)
        except BaseException:
            schedule.abandon()
            raise

    run_all(work, range(busy), threads)


class _Schedule:
    """How far each lane has come. A lane is one shard of one chain."""

    def __init__(self, lanes: int, shards: int, shifts: range) -> None:
        self.reached, self._end = [shifts.start] * lanes, shifts.stop
        self._above = [lane - lane % shards + (lane + 1) % shards for lane in range(lanes)]
        self._idle, self._changed = set(range(lanes)), Condition()
        self._left = lanes * len(shifts)

    def take(self, own: range) -> int | None:
        """Wait for a lane whose next block may start. None once every block has been taken."""
        reached = self.reached
        with self._changed:
            while self._left > 0:
                if ready := [lane for lane in self._idle if reached[self._above[lane]] >= reached[lane]]:
                    lane = min(ready, key=lambda lane: (lane not in own, reached[lane], lane))
                    self._idle.remove(lane)
                    self._left -= 1
                    return lane
                self._changed.wait()
        return None

    def end(self, lane: int) -> None:
        with self._changed:
            self.reached[lane] += 1
            if self.reached[lane] < self._end:
                self._idle.add(lane)
            self._changed.notify_all()

    def abandon(self) -> None:
        with self._changed:
            self._left = 0
            self._changed.notify_all()
