"""RecTools' SASRec on one split. quality_future.py runs this with a Python that has RecTools and PyTorch.

python benchmarks/quality_sasrec.py SPLIT.npz LISTS.npz CPU_SECONDS
"""

import logging
import sys
import time
import warnings

import numpy as np
import pandas as pd
import torch
from pytorch_lightning import Trainer, seed_everything
from rectools import Columns
from rectools.dataset import Dataset
from rectools.models import SASRecModel
from rectools.models.nn.transformers.lightning import TransformerLightningModule

# Smaller and quicker to learn than RecTools' defaults, which suit a GPU.
SETTINGS = {"n_factors": 64, "n_heads": 2, "n_blocks": 2, "dropout_rate": 0.3, "lr": 0.004}
_LONGEST_SESSION, _WHOLE_HISTORIES = 100, 0.95
_LEAST_STEPS = 128  # in an epoch: a log of few users gets smaller batches


class Unpadded(TransformerLightningModule):
    """The same softmax loss, without the logits of padding, which take most of the time on a CPU."""

    def training_step(self, batch: dict[str, torch.Tensor], batch_idx: int) -> torch.Tensor:
        items, real = self.torch_model.item_model.get_all_embeddings(), batch["y"] != 0
        sessions = self.torch_model.encode_sessions(batch, items)
        return torch.nn.functional.cross_entropy(sessions[real] @ items.T, batch["y"][real])

    def on_train_epoch_end(self) -> None:
        self.trainer.should_stop = time.process_time() >= self.deadline


def dataset(users: np.ndarray, items: np.ndarray) -> Dataset:
    """Each user's rows come oldest first."""
    order = pd.to_datetime(np.arange(len(users)), unit="s")
    rows = {Columns.User: users, Columns.Item: items, Columns.Weight: 1.0, Columns.Datetime: order}
    return Dataset.construct(pd.DataFrame(rows))


def main(split_path: str, lists_path: str, budget: str) -> None:
    """Train for whole epochs, on one thread, until the budget of CPU seconds is spent."""
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    torch.set_num_threads(1)
    seed_everything(0)
    split = np.load(split_path)
    lengths = np.unique(split["train"][0], return_counts=True)[1]
    model = SASRecModel(
        **SETTINGS,
        session_max_len=int(min(np.quantile(lengths, _WHOLE_HISTORIES), _LONGEST_SESSION)),
        batch_size=min(128, 1 + len(lengths) // _LEAST_STEPS),
        lightning_module_type=Unpadded,
        get_trainer_func=lambda: Trainer(max_epochs=-1, barebones=True),
    )
    start = time.process_time()
    Unpadded.deadline = start + float(budget)
    model.fit(dataset(*split["train"]))
    seconds = time.process_time() - start
    lists = model.recommend(
        split["users"], dataset(*split["known"]), 10, True, on_unsupported_targets="ignore"
    )
    np.savez(
        lists_path,
        lists=lists[[Columns.User, Columns.Item, Columns.Rank]].to_numpy(np.int64).T,
        seconds=seconds,
        epochs=model.fit_trainer.current_epoch,
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
