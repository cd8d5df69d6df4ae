"""topickin with default options beside tuned peers, on the same splits of public data. Prints Markdown.

    python benchmarks/quality.py DATA_FOLDER [--only user:steam ...] [--splits 3] [--peer-cache FILE]

Each peer takes, for each task, the setting that does best on a validation split of the first training set.
"""

import argparse
import json
import logging
import sys
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import quality_contests as contests
from datasets import DATASETS
from quality_checks import CHECKS
from quality_contests import Contest, Scores
from quality_peers import PEERS

from topickin.io.outputs import replacing

_LOGS = ("steam", "movietweetings", "citeulike")
_LOG_PEERS = ("popularity", "co-occurrence", "kNN", "ALS", "EASE")
_OURS = ("topickin", "topics alone", "reference")


class Event(NamedTuple):
    """Rows of the table that share their training runs."""

    tasks: tuple[str, ...]
    dataset: str
    split: Callable[..., Contest]
    peers: tuple[str, ...]
    read_as: str | None = None
    labels: str | None = None


EVENTS = (
    *(Event(("user", "also"), name, contests.hidden_rows, _LOG_PEERS) for name in _LOGS),
    Event(
        ("alike",),
        "steam",
        contests.labelled_items,
        ("co-occurrence", "kNN", "ALS", "EASE"),
        "steam-tags",
        "tags",
    ),
    *(
        Event(("alike",), name, contests.labelled_items, ("TF-IDF", "LSA"), labels="category")
        for name in ("app-descriptions", "headlines")
    ),
    Event(("cold",), "citeulike", contests.new_items, ("TF-IDF",), "citeulike-words"),
    *(Event(("perplexity", "npmi"), name, contests.held_out_texts, ("tomotopy",)) for name in ("ap", "nips")),
)
_MARGINS = {"user": 1.03, "cold": 1.10}
_FLOORS = {"alike:app-descriptions": 0.43, "alike:headlines": 0.80}
_TIMES_THE_REFERENCE = {"also:steam": 2.5}


class PeerScores:
    """Tunes and scores the peers, and keeps the results, which do not depend on topickin's models."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._kept: dict[str, dict[str, Any]] = json.loads(path.read_text()) if path and path.exists() else {}

    def scores(self, event: Event, name: str, contest: Callable[[int], Contest], split: int) -> Scores:
        def test() -> Scores:
            settings = self._cached(event, name, "setting", lambda: _tuned(event, name, contest(0)))
            fitted = cache(lambda setting: contest(split).peer(PEERS[name], dict(setting)))
            return {task: fitted(tuple(settings[task].items()))[task] for task in event.tasks}

        return self._cached(event, name, split, test)

    def _cached(self, event: Event, name: str, part: int | str, work: Callable[[], dict]) -> dict[str, Any]:
        entries = {task: self._kept.setdefault(f"{task}:{event.dataset}:{part}", {}) for task in event.tasks}
        if not all(name in entry for entry in entries.values()):
            for task, result in work().items():
                entries[task][name] = result
                print(f"{task}:{event.dataset}:{part} {name} {result}", file=sys.stderr)
            if self._path is not None:
                with replacing(self._path) as file:
                    file.write(json.dumps(self._kept, indent=1).encode())
        return {task: entry[name] for task, entry in entries.items()}


def _tuned(event: Event, name: str, contest: Contest) -> dict[str, dict[str, Any]]:
    peer = PEERS[name]
    if len(peer.settings) == 1:
        return dict.fromkeys(event.tasks, peer.settings[0])
    validation = contest.validation()
    tried = [(setting, validation.peer(peer, setting)) for setting in peer.settings]
    return {task: _best(task)(tried, key=lambda pair: pair[1][task])[0] for task in event.tasks}


def _best(task: str) -> Callable[..., Any]:
    return min if task == "perplexity" else max


def run(event: Event, folder: Path, splits: int, peers: PeerScores, with_ours: bool) -> dict[str, Scores]:
    """For each task, each method's mean over the splits."""
    corpus, split = DATASETS[event.read_as or event.dataset].corpus(folder), event.split
    if event.labels is not None:
        labels = contests.labels_of(folder, event.read_as or event.dataset, event.labels, corpus)
        split = partial(split, labels=labels)
    contest = cache(partial(split, corpus))
    found: dict[str, dict[str, list[float]]] = {task: defaultdict(list) for task in event.tasks}
    for seed in range(splits):
        scores = {name: peers.scores(event, name, contest, seed) for name in event.peers}
        for method, by_task in (scores | (contest(seed).ours(seed) if with_ours else {})).items():
            for task, score in by_task.items():
                found[task][method].append(score)
    return {
        task: {method: fmean(each) for method, each in methods.items()} for task, methods in found.items()
    }


def table_row(task: str, event: Event, scores: Scores) -> str:
    def shown(score: float | None) -> str:
        return "" if score is None else f"{score:,.0f}" if task == "perplexity" else f"{score:.4f}"

    if not event.peers:
        return f"| {' | '.join([task, event.dataset, *(shown(scores.get(name)) for name in _OURS)])} |"
    row, choose = f"{task}:{event.dataset}", _best(task)
    leader = choose(event.peers, key=scores.__getitem__)
    peers = ", ".join(
        ("**{} {}**" if name == leader else "{} {}").format(name, shown(scores[name])) for name in event.peers
    )
    target = max(
        scores[leader] * _MARGINS.get(task, 1),
        _FLOORS.get(row, -1),
        _TIMES_THE_REFERENCE[row] * scores.get("reference", 0) if row in _TIMES_THE_REFERENCE else -1,
    )
    verdict = seconds = ""
    if (ours := scores.get("topickin")) is not None:
        met, level = (choose(ours, mark) == ours for mark in (target, scores[leader]))
        verdict = "yes" if met else "NO, but level with the best peer" if level else "NO"
        if task == "user" and scores["topics alone"] < scores["ALS"]:
            verdict += "; topics alone are below ALS"
        seconds = f"{scores['seconds']:.1f}"
    cells = [
        task,
        event.dataset,
        *(shown(scores.get(name)) for name in _OURS),
        peers,
        shown(target),
        verdict,
        seconds,
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    rows = [f"{task}:{event.dataset}" for event in EVENTS for task in event.tasks] + list(CHECKS)
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the folder of the public data sets")
    parser.add_argument("--only", nargs="+", choices=rows, default=rows, metavar="ROW", help=" ".join(rows))
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument(
        "--peer-cache", type=Path, help="a JSON file that keeps the peers' scores between runs"
    )
    parser.add_argument(
        "--peers-only", action="store_true", help="fill the cache, and train no topickin model"
    )
    parser.add_argument("--no-peers", action="store_true", help="score only topickin's models")
    given = parser.parse_args()
    logging.getLogger("topickin").setLevel(logging.ERROR)

    peers = PeerScores(given.peer_cache)
    if set(given.only) - set(CHECKS):
        headings = ["task", "data", *_OURS, "peers", "target", "met", "train seconds"]
        print(f"| {' | '.join(headings)} |\n{'| --- ' * len(headings)}|")
    for event in EVENTS:
        event = event._replace(peers=()) if given.no_peers else event
        if wanted := [task for task in event.tasks if f"{task}:{event.dataset}" in given.only]:
            scores = run(event, given.data, given.splits, peers, not given.peers_only)
            print(*(table_row(task, event, scores[task]) for task in wanted), sep="\n", flush=True)
    for name, check in CHECKS.items():
        if name in given.only and not given.peers_only:
            print("", *check(given.data), sep="\n", flush=True)


if __name__ == "__main__":
    main()
