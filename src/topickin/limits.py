"""The stated limits. Input beyond them is refused before any heavy work."""

MAX_TOPICS = 20_000
MAX_TOKENS = 1_000_000_000
MAX_DOCUMENT_TOKENS = 50_000_000
MAX_LINE_BYTES = 64 * 2**20
MAX_SWEEPS = 10_000_000
MAX_CHAINS = 64
MAX_GRID = 128
MAX_THREADS = 1024
MIN_PRIOR, MAX_PRIOR = 1e-6, 1e4
MAX_WEIGHT = 1e15  # sums of weights must stay finite in float32
