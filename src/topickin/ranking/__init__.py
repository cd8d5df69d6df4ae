"""Scoring items for a history: topics, direct evidence, and the ranker that blends them."""
