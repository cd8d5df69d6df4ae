"""How much of `similar` survives `export --to vectors`: python benchmarks/quality_vectors.py DATA_FOLDER"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from datasets import DATASETS

import topickin

QUERIES = 2000


def recall(model: topickin.Model, dimensions: int) -> float:
    """The share of `similar`'s top ten that is also in the top ten by the vectors' dot product."""
    with TemporaryDirectory() as folder:
        model.export("vectors", folder, dimensions=dimensions)
        table = pl.read_parquet(Path(folder, "item_vectors.parquet"))
    ids, vectors = table["item"], np.array(table["vector"].to_list(), np.float32)
    queries = np.random.default_rng(0).permutation(len(ids))[:QUERIES]
    scores = vectors[queries] @ vectors.T
    scores[np.arange(len(queries)), queries] = -np.inf
    nearest = np.argpartition(-scores, 10)[:, :10]
    found = pl.DataFrame({"query": ids.gather(queries.repeat(10)), "item": ids.gather(nearest.ravel())})
    wanted = model.similar(ids.gather(queries).to_list(), 10)
    return len(wanted.join(found, on=["query", "item"])) / len(wanted)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--model", action="append", default=[], help="a saved model, in place of training")
    parser.add_argument("--dimensions", type=int, default=128)
    arguments = parser.parse_args()
    for path in arguments.model:
        print(f"{path}\t{recall(topickin.load(path), arguments.dimensions):.3f}")
    for name in () if arguments.model else ("steam", "app-descriptions"):
        model = topickin.train(DATASETS[name].path(arguments.data), **DATASETS[name].options(arguments.data))
        print(f"{name}\t{recall(model, arguments.dimensions):.3f}")


if __name__ == "__main__":
    main()
