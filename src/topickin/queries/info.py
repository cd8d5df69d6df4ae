"""What a model is, how it was trained, and what was chosen from the data."""

from typing import Any

import numpy as np

from topickin.data.corpus import word_rows
from topickin.data.time_format import format_time
from topickin.storage.migrations import FORMAT_VERSION
from topickin.storage.schema import Trained


def info(model: Trained) -> dict[str, Any]:
    """Plain values by name. What does not apply to the model is left out."""
    corpus, options, record, priors = model.corpus, model.options, model.record, model.chains[0].priors
    users = None if model.is_public else corpus.user_ids
    chosen = [
        name for name in ("topics", "alpha", "beta", "sweeps", "chains") if getattr(options, name) is None
    ]
    facts = {
        "model": "log" if corpus.is_log else "collective" if corpus.is_collective else "text",
        "public": model.is_public or None,
        "users": users and len(users),
        "items": len(corpus.item_ids),
        "documents": len(corpus.documents) or None,
        "words": len(model.chains[0].word_counts),
        "tokens": len(corpus.words) or None,
        "kinds": None
        if corpus.is_log
        else [corpus.modalities[modality].name for modality in word_rows(corpus)],
        "time": record.time_span
        and corpus.time_format
        and [format_time(time, corpus.time_format) for time in record.time_span],
        "rows": corpus.recipe.rows,
        "where": corpus.recipe.where,
        "min_users": corpus.recipe.min_users,
        "min_docs": corpus.recipe.min_docs,
        "waiting_items": corpus.waiting and len(corpus.waiting.corpus.item_ids),
        "topics": model.topics,
        "themes": None if model.themes is None else len(np.unique(model.themes)),
        "seeded": [name for name, _ in options.seeds] or None,
        "hidden": [topic + 1 for topic in model.edits.hidden] or None,
        "merged": {str(topic + 1): target + 1 for topic, target in model.edits.merges} or None,
        "alpha": _short(priors.alpha.mean()),
        "alpha_range": None
        if np.ptp(priors.alpha) == 0
        else [_short(priors.alpha.min()), _short(priors.alpha.max())],
        "beta": _short(priors.beta[0]) if len(priors.beta) == 1 else [_short(beta) for beta in priors.beta],
        "weighting": corpus.weighting,
        "chains": len(model.chains),
        "sweeps": record.sweeps,
        "samples": record.samples,
        "converged": record.converged,
        "log_likelihood": round(record.curve[-1][1], 4),
        "chosen": chosen or None,
        "perplexity_by_topics": {str(topics): value for topics, value in record.topic_trials} or None,
        "text_weight": model.similarity.text_weight if options.blend and not corpus.is_log else None,
        **(model.recommender.facts() if model.recommender else {}),
        "seed": options.seed,
        "grid": record.grid,
        "batch": record.batch,
        "updates": record.updates or None,
        "format": FORMAT_VERSION,
    }
    return {name: value for name, value in facts.items() if value is not None}


def _short(value: float) -> float:
    return float(f"{value:.4g}")
