"""A corpus to a model: the loop, its checkpoints, and the choices made from the data."""
