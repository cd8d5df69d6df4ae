"""The parameters that a chain samples under."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Priors:
    alpha: np.ndarray
    """One for each topic."""
    beta: np.ndarray
    """One for each kind of token."""
    time_shapes: np.ndarray | None = None
    """Each topic's two Beta parameters."""
