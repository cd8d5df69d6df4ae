"""Tasks on threads, and the order of a sweep's blocks."""

import threading
import time
import weakref
from itertools import product

import pytest

from topickin.lda.gibbs.schedule import run_blocks
from topickin.parallel import run_all


def test_nested_calls_keep_their_order_and_their_limit():
    running, most = set(), []

    def square(number):
        running.add(number)
        most.append(len(running))
        time.sleep(0.001)
        running.remove(number)
        return number**2

    found = run_all(lambda first: run_all(square, range(first, first + 10), 3), range(0, 40, 10), 3)
    assert sum(found, []) == [number**2 for number in range(40)]  # noqa: RUF017
    assert max(most) <= 3


def test_a_failure_on_another_thread_reaches_the_caller():
    assert run_all(lambda number: number**2, range(50), 3) == [number**2 for number in range(50)]
    with pytest.raises(ZeroDivisionError):
        run_all(lambda number: 1 / (number - 20), range(50), 3)


def test_work_that_a_busy_pool_never_took_keeps_no_result_alive():
    class Result:
        pass

    both_busy = threading.Barrier(2, timeout=30)

    def outer(_):
        both_busy.wait()
        dropped = weakref.ref(run_all(lambda _: Result(), range(2), 2)[0])
        is_freed = dropped() is None
        both_busy.wait()
        return is_freed

    assert run_all(outer, range(2), 2) == [True, True]


def on_the_helper(inner_task):
    """The caller's own task ends at once, and the only helper starts two that need each other."""
    caller, begun, together = threading.current_thread(), threading.Event(), threading.Barrier(2)

    def inner(_):
        together.wait(10)
        return inner_task(threading.current_thread() is caller)

    def outer(_):
        if threading.current_thread() is caller:
            return begun.wait(10) and []
        begun.set()
        return run_all(inner, range(2), 2)

    return max(run_all(outer, range(2), 2))


def test_a_waiting_caller_helps_its_helper():
    assert sorted(on_the_helper(bool)) == [False, True]


def test_its_error_there_comes_back():
    with pytest.raises(ZeroDivisionError):
        on_the_helper(lambda is_caller: 1 / (not is_caller))


@pytest.mark.parametrize("threads", [1, 2, 3, 16])
@pytest.mark.parametrize("grid", [1, 2, 5])
def test_a_block_follows_those_that_last_had_its_rows_and_columns(threads, grid):
    ended = []

    def sample(chain, group, shift):
        assert shift == 0 or {(chain, group, shift - 1), (chain, (group + 1) % grid, shift - 1)} <= set(ended)
        time.sleep(0.001 * group)
        ended.append((chain, group, shift))

    run_blocks(sample, 2, range(grid), range(grid), threads)
    assert sorted(ended) == list(product(range(2), range(grid), range(grid)))


def test_a_block_that_fails_leaves_nobody_waiting():
    with pytest.raises(ZeroDivisionError):
        run_blocks(lambda chain, group, shift: 1 / (group != 2), 1, range(4), range(4), 4)
