"""The recommender of a format 1 model, as format 2 stores it."""

from typing import Any

Node = dict[str, Any]

# Format 1 knew its features by position.
_FEATURES = [
    "topics", "walk", "shared_users", "ease", "ease_bounded", "retrieval",
    "popularity", "history_length", "history_popularity",
]  # fmt: skip
_TEXT_FEATURES = ["text", "text_log", "is_new", "text_appeal", "text_length"]


def upgrade_recommender(model: Node, evidence: Node | None, blend: Node) -> Node | None:
    if evidence is None:
        return None
    signals: dict[str, list[Any]] = {
        "ease": [["weights", evidence["ridge"]], ["penalty", blend["ridge_penalty"]]],
        "random_walk": [["walk", evidence["walk"]], ["share", evidence["share"]]],
        "topics": [],
        "popularity": [],
    }
    features = _FEATURES
    if model["corpus"]["modalities"][0]["role"] == "users":
        signals, features = signals | {"text": []}, features + _TEXT_FEATURES
    return {
        "type": "recommender",
        "signals": [{"type": "signal", "name": name, "tables": tables} for name, tables in signals.items()],
        **{
            task: blend[task] and blend[task] | {"type": "reranker", "features": features}
            for task in ("for_users", "for_also")
        },
    }
