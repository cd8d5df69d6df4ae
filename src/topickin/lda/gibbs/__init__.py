"""Collapsed Gibbs sampling: the kernels, the block grid and the sweep loop."""
