"""The model file: its schema, its container and its migrations."""
