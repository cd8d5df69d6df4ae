"""What a model with default options must show on real text. A check gives the lines of a Markdown table."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl
from datasets import DATASETS

import topickin

_STEVE_JOBS = "乔布斯离我们而去了"
_OTHER_TEXTS = {
    "Apple": "苹果什么时候降价",
    "exams": "高考成绩什么时候公布",
    "football": "国足今晚能赢下比赛吗",
}
_RELATED_FROM, _UNRELATED_BELOW = 99, 95
_ERAS = {"rebellion": (1860, 1869), "soviet": (1946, 1991)}


def relate_headlines(folder: Path) -> Iterator[str]:
    """Two texts that share no word are close, and the first is far from other subjects."""
    yield f"| seed | {' | '.join(f'percentile of {name}' for name in _OTHER_TEXTS)} | met |"
    yield "| --- " * (len(_OTHER_TEXTS) + 2) + "|"
    for seed in range(5):
        model = _train("headlines", folder, seed)
        apple, *others = (model.relate(_STEVE_JOBS, text)["percentile"][0] for text in _OTHER_TEXTS.values())
        met = apple >= _RELATED_FROM and max(others) < _UNRELATED_BELOW
        yield f"| {seed} | {' | '.join(map(str, [apple, *others]))} | {'yes' if met else 'NO'} |"


def sotu_peaks(folder: Path) -> Iterator[str]:
    """The topics of the Civil War and of the Cold War peak in their own decades."""
    yield "| word | its main topic | top words | peak | span | wanted | met |"
    yield "| --- " * 7 + "|"
    model = _train("sotu-dates", folder, 0)
    for word, (first, last) in _ERAS.items():
        topic = model.word(word, 1)["topic"][0]
        rows = model.topics(6, kind="text").filter(pl.col("topic") == topic)
        peak, start, end = (int(rows[name][0][:4]) for name in ("peak", "start", "end"))
        met = "yes" if first <= peak <= last else "NO"
        words = ", ".join(rows["word"])
        yield f"| {word} | {topic} | {words} | {peak} | {start}-{end} | {first}-{last} | {met} |"


def _train(name: str, folder: Path, seed: int) -> topickin.Model:
    return topickin.train(DATASETS[name].path(folder), seed=seed, **DATASETS[name].options(folder))


CHECKS = {"relate:headlines": relate_headlines, "peaks:sotu": sotu_peaks}
