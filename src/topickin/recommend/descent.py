"""L-BFGS for a few hundred parameters. Importing SciPy's would add 16 MB to the peak of training."""

from collections import deque
from collections.abc import Callable

import numpy as np

_REMEMBERED = 10
_SUFFICIENT_FALL, _SHORTEST_STEP = 1e-4, 1e-6


def minimise(
    loss: Callable[[np.ndarray], tuple[float, np.ndarray]], point: np.ndarray, steps: int
) -> np.ndarray:
    """`loss` gives the value and the gradient."""
    past: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=_REMEMBERED)
    value, gradient = loss(point)
    for _ in range(steps):
        direction, length = -_times_inverse_curvature(gradient, past), 1.0
        while True:
            move = length * direction
            new_value, new_gradient = loss(point + move)
            if new_value <= value + _SUFFICIENT_FALL * (move @ gradient):
                break
            if (length := length / 3) < _SHORTEST_STEP:
                return point
        if move @ (turn := new_gradient - gradient) > 0:
            past.append((move, turn))
        else:  # the loss curves downwards here, which the past cannot describe
            past.clear()
        point, value, gradient = point + move, new_value, new_gradient
    return point


def _times_inverse_curvature(gradient: np.ndarray, past: deque[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    if not past:
        return gradient / max(float(np.linalg.norm(gradient)), 1e-12)
    product, amounts = gradient.copy(), []
    for move, turn in reversed(past):
        amounts.append(move @ product / (move @ turn))
        product -= amounts[-1] * turn
    move, turn = past[-1]
    product *= move @ turn / (turn @ turn)
    for move, turn in past:
        product += (amounts.pop() - turn @ product / (move @ turn)) * move
    return product
