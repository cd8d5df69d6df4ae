"""The products of sparse queries with the rows on their shortlists."""

import numpy as np

from topickin.compiling import kernel
from topickin.vectors import at


@kernel
def listed_products(
    queries: tuple[np.ndarray, np.ndarray, np.ndarray],
    lists: tuple[np.ndarray, np.ndarray, np.ndarray],
    rows: tuple[np.ndarray, np.ndarray, np.ndarray],
    dense: np.ndarray,
    products: np.ndarray,
) -> None:
    """One product for each entry of `lists`, summed in order in float64. `dense` is a row of zeros."""
    for query in range(len(lists[0]) - 1):
        for entry in range(queries[0][query], queries[0][query + 1]):
            dense[queries[1][entry]] = queries[2][entry]
        for place in range(lists[0][query], lists[0][query + 1]):
            first, product = rows[0][lists[1][place]], 0.0
            columns, values = at(rows[1], first), at(rows[2], first)
            for entry in range(rows[0][lists[1][place] + 1] - first):
                product += values[entry] * dense[columns[entry]]
            products[place] = product
        for entry in range(queries[0][query], queries[0][query + 1]):
            dense[queries[1][entry]] = 0
