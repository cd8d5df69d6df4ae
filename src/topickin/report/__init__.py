"""A model as a page to explore."""
