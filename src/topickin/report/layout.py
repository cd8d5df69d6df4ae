"""The map of themes and topics: a treemap whose areas are exactly the shares.

Themes stand side by side in strips. Their headings lie between the strips, so they take no topic's area.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from topickin.report.scope import Scope

_HEADING, _GAP = 34, 10  # pixels above a strip, and between its themes
_HEADING_WIDTH = 260
_SIZES = {False: (1196.0, 560.0), True: (356.0, 1100.0)}  # of a map of 120 topics, by whether it is narrow
_ASPECT = 1.4  # labels want boxes that are wider than tall


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float


Tile = tuple[str, float, float, float, float]
"""A subject's key, then x, y, x2, y2. x runs from 0 to 1, and y is in pixels."""


def map_tiles(scope: Scope, narrow: bool) -> list[Tile]:
    """The tiles of all themes and topics."""
    width, height = _SIZES[narrow]
    height *= float(np.clip(np.sqrt(len(scope.topics) / 120), 0.35, 1.3))
    placed = tiles([scope.shares[topics] for topics in scope.themes.values()], width, height)
    return [
        _tile(scope.keys[subject], box, width)
        for (theme, topics), (outer, inner) in zip(scope.themes.items(), placed, strict=True)
        for subject, box in zip([theme, *topics], [outer, *inner], strict=True)
    ]


def theme_tiles(scope: Scope, theme: int, narrow: bool) -> list[Tile]:
    """The tiles of one theme's topics, across the whole page."""
    topics, (width, height) = scope.themes[theme], _SIZES[narrow]
    shares = scope.shares[topics] / scope.shares[topics].sum()
    height *= float(np.clip(np.count_nonzero(shares > 0.01) / 32, 0.2, 0.6))
    boxes = _squarified(shares * width * height, Box(0, 0, width, height))
    return [_tile(scope.keys[topic], box, width) for topic, box in zip(topics, boxes, strict=True)]


def _tile(key: str, box: Box, page_width: float) -> Tile:
    left, right = (round(float(x) / page_width, 5) for x in (box.x, box.x + box.width))
    return key, left, round(float(box.y), 2), right, round(float(box.y + box.height), 2)


def tiles(themes: Sequence[np.ndarray], width: float, height: float) -> list[tuple[Box, list[Box]]]:
    """Each theme's box and its topics' boxes, which cover `width` x `height` pixels in all.

    `themes` holds the shares of each theme's topics. Both levels are in falling order.
    """
    totals = np.array([shares.sum() for shares in themes], float)
    areas = totals * width * height / totals.sum()
    placed, y = [], 0.0
    for strip in _strips(areas, width):
        x, y = 0.0, y + _HEADING
        strip_height = areas[strip].sum() / (width - _GAP * (len(strip) - 1))
        for theme in strip:
            box = Box(x, y, areas[theme] / strip_height, strip_height)
            placed.append((box, list(_squarified(themes[theme] * areas[theme] / totals[theme], box))))
            x += box.width + _GAP
        y += strip_height
    return placed


def _strips(areas: np.ndarray, width: float) -> list[range]:
    """The division into strips whose themes are nearest to a good shape, and have room for their headings."""

    def cost(strip: range) -> float:
        height = areas[strip].sum() / width
        widths = areas[strip] / height
        misshapen = np.log(widths / height / _ASPECT) ** 2
        return float((misshapen + 20 * np.maximum(np.log(_HEADING_WIDTH / widths), 0) ** 2).sum())

    plans: list[list[range]] = [[]]  # the best one for each number of themes
    for end in range(1, len(areas) + 1):
        choices = ([*plan, range(first, end)] for first, plan in enumerate(plans))
        plans.append(min(choices, key=lambda plan: sum(map(cost, plan))))
    return plans[-1]


def _squarified(areas: np.ndarray, box: Box) -> Iterator[Box]:
    """Boxes that fill `box` and are nearly square (Bruls, Huizing and van Wijk, 2000)."""
    x, y, width, height = box
    while len(areas):
        # A row lies along the shorter side, and takes the number of boxes that makes the worst one best.
        is_upright = width > _ASPECT * height
        depths = np.cumsum(areas) / (height if is_upright else width)
        squares = depths**2 * (1 / _ASPECT if is_upright else _ASPECT)
        count = int(np.maximum(areas[0] / squares, squares / areas).argmin()) + 1
        depth, along = depths[count - 1], 0.0
        for length in areas[:count] / depth:
            yield Box(x, y + along, depth, length) if is_upright else Box(x + along, y, length, depth)
            along += length
        x, width = (x + depth, width - depth) if is_upright else (x, width)
        y, height = (y, height) if is_upright else (y + depth, height - depth)
        areas = areas[count:]
