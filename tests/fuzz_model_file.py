"""Fuzz the model file. This is not part of the test suite.

    python tests/fuzz_model_file.py --seconds 600

A damaged file must be refused with `ModelFileError`, or be the very model that was saved.
"""

import argparse
import io
import json
import logging
import random
import time
import zipfile
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from saved_models import SAVED

import topickin

ODD_VALUES = [None, -1, 0, 1, 2**63, 1e308, float("nan"), "", "model", "array", True, [], {}, [[]]]


def damaged_bytes(data, chance):
    """What disks, networks and editors do: flip, cut, blank, repeat and insert."""
    at = chance.choice([chance.randrange(len(data) + 1), max(0, len(data) - chance.randrange(6_000))])
    end = at + chance.choice([1, 1, 2, 4, 8, 512])
    middle = chance.choice(
        [b"", bytes(end - at), b"\xff" * (end - at), chance.randbytes(end - at), data[at:end] * 2]
    )
    return data[:at] if chance.random() < 0.05 else data[:at] + middle + data[end:]


def damaged_index(text, chance):
    node = index = json.loads(text)
    while True:
        key = chance.choice(list(node) if isinstance(node, dict) else range(len(node)))
        if not isinstance(node[key], dict | list) or not node[key] or chance.random() < 0.15:
            break
        node = node[key]
    node[key] = chance.choice(ODD_VALUES)
    if chance.random() < 0.2:
        del node[key]
    return json.dumps(index).encode()


def damaged_members(data, chance):
    """A sound ZIP file, one of whose members is changed, missing or swapped for another."""
    with zipfile.ZipFile(io.BytesIO(data)) as source:
        members = {name: source.read(name) for name in source.namelist()}
    name, other = chance.sample(list(members), 2)
    match chance.randrange(5):
        case 0:
            members[name] = damaged_bytes(members[name], chance)
        case 1:
            members[name] = members[other]
        case 2:
            del members[name]
        case _:
            members["topickin.json"] = damaged_index(members["topickin.json"], chance)
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as target:
        for name, member in members.items():
            target.writestr(name, member)
    return packed.getvalue()


def fuzz(seconds, seed, path):
    def saved_anew(source):
        topickin.load(source).save(again := path.with_name("again.tk"), force=True)
        return again.read_bytes()

    models, outcomes = [saved_anew(source) for source in sorted(SAVED.glob("*.tk"))], Counter()
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        chance = random.Random(case := f"{seed}-{outcomes.total()}")
        model = chance.choice(models)
        path.write_bytes(chance.choice([damaged_bytes, damaged_members])(model, chance))
        try:
            assert saved_anew(path) == model, "another model was opened"
            outcomes["harmless"] += 1
        except topickin.ModelFileError:
            outcomes["refused"] += 1
        except Exception as error:
            outcomes["faults"] += 1
            print(f"case {case}: {error!r}", flush=True)  # noqa: T201
    return f"{dict(outcomes)} in {time.process_time():.0f} s of CPU"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600, help="how long to run")
    parser.add_argument("--seed", default="0")
    given = parser.parse_args()
    logging.disable(logging.WARNING)
    with TemporaryDirectory() as folder:
        print(fuzz(given.seconds, given.seed, Path(folder) / "damaged.tk"))  # noqa: T201
