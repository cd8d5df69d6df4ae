"""What training leaves, and its file format."""
