"""The recommender of a format 1 model, as format 2 stores it."""

from typing import Any

Node = dict[str, Any]


def upgrade_recommender(model: Node, evidence: Node | None, blend: Node) -> Node | None:
    if evidence is None:
        return None
    return {
        "type": "recommender",
        "evidence": evidence | {"type": "evidence"},
        "ridge_penalty": blend["ridge_penalty"],
        **{task: blend[task] and blend[task] | {"type": "reranker"} for task in ("for_users", "for_also")},
    }
