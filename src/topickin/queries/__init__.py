"""A model to answers."""
