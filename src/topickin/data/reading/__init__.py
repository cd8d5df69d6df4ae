"""Readers that turn a user's tables and Python objects into a corpus."""
