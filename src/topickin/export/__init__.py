"""Models and sampler states as files for other programs."""
