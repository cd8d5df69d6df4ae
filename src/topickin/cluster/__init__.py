"""The same block grid and the same kernels, on the workers of a Dask cluster."""
