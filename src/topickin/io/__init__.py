"""Bytes to tables, and safe writing. Nothing here knows of topics."""
