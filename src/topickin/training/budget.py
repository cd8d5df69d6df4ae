"""What a job may cost: how many chains it can afford, and whether it fits in memory."""

from topickin.corpus.corpus import Corpus
from topickin.errors import DataError
from topickin.model.trained import first_public_word
from topickin.parallel import available_memory
from topickin.sampler.plan import Plan

_WORK_PER_SWEEP = 9e6  # in tokens at 50 topics, over all chains
_MOST_CHAINS = 6
_MOST_TABLE_CELLS = 2**27


def choose_chains(corpus: Corpus, plan: Plan) -> int:
    """From the corpus alone, never from the machine. An even number keeps two threads apart."""
    work = len(corpus.words) * (5.0 if plan.sparse else 0.5 + plan.width / 112)
    chains = int(min(_WORK_PER_SWEEP / work, _MOST_TABLE_CELLS / _averaged_cells(corpus, plan), _MOST_CHAINS))
    return max(1, chains - chains % 2)


def memory_needed(corpus: Corpus, plan: Plan, chains: int, share: float = 1) -> int:
    """Bytes at the peak of training, besides the corpus itself, for whoever samples a share of the tokens."""
    tokens, sides = share * len(corpus.words), sorted([len(corpus.documents), int(corpus.kind_starts[-1])])
    layout = tokens * (24 + 8 * (corpus.values is not None) + 8 * (corpus.times is not None)) + 24 * sides[1]
    chain = tokens * 12 + 4 * sides[0] * plan.width + 4 * _averaged_cells(corpus, plan)
    return int(layout + chains * chain + 4 * _averaged_cells(corpus, plan))


def check_memory(
    corpus: Corpus, plan: Plan, chains: int, share: float = 1, free_on_workers: int | None = None
) -> None:
    needed = memory_needed(corpus, plan, chains, share)
    available, where = (
        (available_memory(), "") if free_on_workers is None else (free_on_workers, " on each worker")
    )
    if needed > available:
        raise DataError(
            f"This job needs about {needed / 1e9:,.1f} GB more memory{where}, "
            f"and {max(available, 0) / 1e9:,.1f} GB is free: "
            f"{len(corpus.words):,} tokens, {corpus.kind_starts[-1]:,} words, {plan.topics:,} topics, "
            f"--chains {chains}.\nLower -k or --chains, or drop rare words with --min-docs or --min-users."
        )


def _averaged_cells(corpus: Corpus, plan: Plan) -> int:
    lines = corpus.kind_starts[-1] - first_public_word(corpus) + corpus.is_collective * len(corpus.documents)
    return int(lines) * plan.topics
