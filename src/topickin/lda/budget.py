"""What a job may cost: how many chains and sweeps it can afford, and whether it fits in memory."""

from topickin.data.corpus import Corpus, user_token_count
from topickin.errors import DataError
from topickin.lda.gibbs.plan import Plan
from topickin.lda.options import TrainOptions
from topickin.machine import available_memory

QUICK_SWEEPS = 60

_WORK_PER_SWEEP = 9e6  # in tokens at 50 topics, over all chains
_WORK_PER_CHAIN = 1.7e8
_LOG_SWEEPS, _TEXT_SWEEPS, _LONG_TEXT_SWEEPS = (60, 120), (180, 270), (300, 450)
_LONG_TEXT = 500  # tokens
_MOST_CHAINS, _MOST_ON_A_LOG = 6, 10
_MOST_TABLE_CELLS = 2**27


def longest_run(corpus: Corpus, plan: Plan) -> int:
    """The sweeps of a run that does not converge first. The longer the documents, the later they settle."""
    is_long = corpus.user_ids is None and len(corpus.words) >= _LONG_TEXT * len(corpus.documents)
    least, most = _LOG_SWEEPS if corpus.is_log else _LONG_TEXT_SWEEPS if is_long else _TEXT_SWEEPS
    return min(max(int(round(_WORK_PER_CHAIN / _work_of_a_sweep(corpus, plan), -1)), least), most)


def choose_chains(corpus: Corpus, plan: Plan, options: TrainOptions) -> tuple[int, int]:
    """The number of full chains and of quick ones. It depends on the corpus, never on the machine.

    The topics that users see need a long chain, but scores gain more from another chain than from a longer
    one. An even number of chains keeps two threads equally busy.
    """
    if options.chains:
        return options.chains, 0
    by_work = _WORK_PER_SWEEP / _work_of_a_sweep(corpus, plan)
    by_memory = _MOST_TABLE_CELLS / _averaged_cells(corpus, plan)
    is_open = options.sweeps is None
    chains = int(min(by_work, by_memory, _MOST_ON_A_LOG if corpus.is_log and is_open else _MOST_CHAINS))
    chains = max(1, chains - chains % 2)
    full = min(chains, 4 if chains > _MOST_CHAINS else 2) if is_open and not plan.seeds else chains
    return full, chains - full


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


def _work_of_a_sweep(corpus: Corpus, plan: Plan) -> float:
    """Of one chain, in tokens at 50 topics."""
    per_token = 5.0 if plan.sparse else 0.5 + plan.topics / 100
    return len(corpus.words) * per_token * (1 if corpus.topic_times is None else 1.25)


def _averaged_cells(corpus: Corpus, plan: Plan) -> int:
    """The size of the dense tables in which one chain's samples are summed."""
    rows = (
        corpus.modality_starts[-1] - user_token_count(corpus) + corpus.is_collective * len(corpus.documents)
    )
    return int(rows) * plan.topics
