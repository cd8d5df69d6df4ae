"""What a job may cost: how many chains it can afford, and whether it fits in memory."""

from topickin.data.corpus import Corpus, user_token_count
from topickin.errors import DataError
from topickin.lda.gibbs.plan import Plan
from topickin.lda.options import TrainOptions
from topickin.parallel import available_memory

QUICK_SWEEPS = 100

_WORK_PER_SWEEP = 9e6  # in tokens at 50 topics, over all chains
_MOST_CHAINS = 6
_ON_A_SMALL_LOG = (4, 8)  # full chains, quick chains
_MOST_TABLE_CELLS = 2**27


def choose_chains(corpus: Corpus, plan: Plan, options: TrainOptions) -> tuple[int, int]:
    """The number of full chains and of quick ones. It depends on the corpus, never on the machine.

    Recommendations gain more from another chain than from a longer one, so a small log trades two full
    chains for several quick ones. An even number of chains keeps two threads equally busy.
    """
    if options.chains:
        return options.chains, 0
    by_work = _WORK_PER_SWEEP / len(corpus.words) / (5.0 if plan.sparse else 0.5 + plan.width / 112)
    by_memory = _MOST_TABLE_CELLS / _averaged_cells(corpus, plan)
    if corpus.is_log and options.sweeps is None and min(by_work, by_memory / 2) >= sum(_ON_A_SMALL_LOG):
        return _ON_A_SMALL_LOG
    chains = int(min(by_work, by_memory, _MOST_CHAINS))
    return max(1, chains - chains % 2), 0


def memory_needed(corpus: Corpus, plan: Plan, chains: int, share: float = 1) -> int:
    """Peak bytes of training, besides the corpus, in a process that samples `share` of the tokens."""
    tokens, documents, words = (
        share * len(corpus.words),
        len(corpus.documents),
        int(corpus.modality_starts[-1]),
    )
    rows, columns = (documents, words) if plan.rows_are_documents else (words, documents)
    layout = (
        tokens * (24 + 8 * (corpus.values is not None) + 8 * (corpus.topic_times is not None)) + 24 * rows
    )
    chain = tokens * 12 + 4 * columns * plan.width + 4 * _averaged_cells(corpus, plan)
    return int(layout + chains * chain + 4 * _averaged_cells(corpus, plan))


def check_memory(
    corpus: Corpus, plan: Plan, chains: int, share: float = 1, free_on_workers: int | None = None
) -> None:
    """Refuse a job that would not fit in this machine's free memory, or in `free_on_workers` bytes."""
    needed = memory_needed(corpus, plan, chains, share)
    available, where = (
        (available_memory(), "") if free_on_workers is None else (free_on_workers, " on each worker")
    )
    if needed > available:
        raise DataError(
            f"This job needs about {needed / 1e9:,.1f} GB more memory{where}, "
            f"and {max(available, 0) / 1e9:,.1f} GB is free: "
            f"{len(corpus.words):,} tokens, {corpus.modality_starts[-1]:,} words, {plan.topics:,} topics, "
            f"`chains={chains}`.\n"
            "Lower `topics` or `chains`, or drop rare words with `min_docs` or `min_users`."
        )


def _averaged_cells(corpus: Corpus, plan: Plan) -> int:
    """The size of the dense tables in which one chain's samples are summed."""
    rows = (
        corpus.modality_starts[-1] - user_token_count(corpus) + corpus.is_collective * len(corpus.documents)
    )
    return int(rows) * plan.topics
