"""The sparse kernels against dense arithmetic."""

import numpy as np
import pytest

from topickin.data.sparse_rows import SparseRows
from topickin.data.top_k import best, best_entries
from topickin.recommend.products import Product, dense_dots, product_at, sparse_dots, top_of_sum

sparse = SparseRows.from_dense


def table(seed, *shape):
    """Small whole numbers, so that sums are exact and often tie."""
    return np.random.default_rng(seed).integers(-4, 4, shape).clip(0).astype(np.float32)


@pytest.mark.parametrize("count", [1, 7, 60])
@pytest.mark.parametrize("allowed", [None, np.arange(50) % 3 > 0])
def test_the_top_of_a_sum(count, allowed):
    a, b, c, d, owned = table(0, 9, 5), table(1, 5, 50), table(2, 9, 3), table(3, 3, 50), table(4, 9, 50)
    products = [Product(sparse(a), sparse(b)), Product(sparse(c), sparse(d))]
    items, sums = top_of_sum(products, count, sparse(owned), allowed)
    expected = best((a @ b + c @ d) * (owned == 0) * (True if allowed is None else allowed), count)
    np.testing.assert_equal((items[sums > 0], sums[sums > 0]), (expected.columns, expected.values))


def test_depth_counts_only_allowed_items():
    row = best_entries(sparse(np.arange(1, 11, dtype=np.float32)[None]), 10)
    one = SparseRows.singles(np.zeros(1), 1)
    items, sums = top_of_sum([Product(one, row, 2)], 5, SparseRows.empty(1, 10), np.arange(10) < 5)
    assert items[sums > 0].tolist() == [4, 3]


def test_chosen_cells():
    a, b = table(0, 9, 30), table(1, 30, 50)
    items = np.random.default_rng(2).integers(50, size=(9, 12)).astype(np.uint32)
    expected = np.take_along_axis(a @ b, items, axis=1)
    np.testing.assert_equal(product_at(sparse(a), sparse(b), items), expected)
    np.testing.assert_equal(dense_dots(a, sparse(b.T), items), expected)
    np.testing.assert_equal(sparse_dots(sparse(a), sparse(b.T), items), expected)
