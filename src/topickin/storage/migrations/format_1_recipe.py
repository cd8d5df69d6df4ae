"""The recipe of a format 1 model, from the choices that it kept in its item table and its record."""

from typing import Any

Node = dict[str, Any]


def upgrade_recipe(model: Node) -> None:
    """Give the model's corpus a recipe, in place. Format 1 did not keep the columns, so they stay open."""
    corpus = model["corpus"]
    filters = corpus["items"].pop("filters", None) or {}
    corpus["recipe"] = {
        "type": "recipe",
        "weighting": model["record"]["weighting"],
        **{name: filters.get(name) for name in ("where", "min_users", "min_docs")},
    }
    if waiting := filters.get("waiting"):
        waiting["items"].pop("filters", None)
        corpus["waiting"] = {"type": "waiting", "corpus": waiting, "approved": filters["approved"]}
