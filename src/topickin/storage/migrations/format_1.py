"""From format 1, whose types were named after their classes, to format 2."""

from typing import Any

from topickin.storage.migrations.format_1_recipe import upgrade_recipe
from topickin.storage.migrations.format_1_recommender import upgrade_recommender

_TAGS = {
    "Trained": "model",
    "Corpus": "corpus",
    "Kind": "modality",
    "ItemTable": "item_table",
    "TextSettings": "text_settings",
    "SparseRows": "csr",
    "Labels": "ids",
    "TrainOptions": "train_options",
    "Record": "record",
    "Estimate": "estimate",
    "Priors": "priors",
}
_FIELDS = {"starts": "indptr", "kinds": "modalities", "clock": "time_format"}


def upgrade(root: dict[str, Any]) -> dict[str, Any]:
    model = _renamed(root)
    if model["type"] != "model":  # a checkpoint, which only its own release reads
        return model
    upgrade_recipe(model)
    del model["record"]["weighting"]  # now the recipe's
    evidence, blend = model.pop("evidence"), model.pop("blend")
    return model | {
        "recommender": upgrade_recommender(model, evidence, blend),
        "similarity": {"type": "similarity", "text_weight": blend["text_weight"]},
    }


def _renamed(node: Any) -> Any:
    if isinstance(node, list):
        return [_renamed(part) for part in node]
    if not isinstance(node, dict):
        return node
    fields = {_FIELDS.get(name, name): _renamed(part) for name, part in node.items()}
    return fields | {"type": _TAGS.get(node["type"], node["type"])}
