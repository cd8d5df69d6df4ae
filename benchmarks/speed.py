"""topickin's speed beside its peers, in one run. Prints Markdown. Run it with nothing else running.

python benchmarks/speed.py DATA_FOLDER [--only sampling jobs ...] [--work FOLDER] [--release VENV]
"""

import argparse
import logging
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import speed_cluster
import speed_defaults
import speed_formats
import speed_interfaces
import speed_jobs
import speed_lists
import speed_report
import speed_sampling
import speed_scale
import speed_service
import speed_updates
from speed_tools import Bench

SECTIONS = {
    "sampling": speed_sampling.sampling,
    "likelihood": speed_sampling.likelihood,
    "variants": speed_sampling.variants,
    "defaults": speed_defaults.defaults,
    "serial": speed_defaults.serial_paths,
    "jobs": speed_jobs.log_jobs,
    "text": speed_jobs.text_jobs,
    "queries": speed_jobs.queries,
    "lists": speed_lists.lists,
    "evaluate": speed_lists.evaluation,
    "updates": speed_updates.updates,
    "formats": speed_formats.formats,
    "service": speed_service.service,
    "report": speed_report.report,
    "scale": speed_scale.scale,
    "cluster": speed_cluster.cluster,
    "huge": speed_scale.huge,
    "many-topics": speed_scale.many_topics,
    "log-interfaces": speed_interfaces.logs,
    "text-interfaces": speed_interfaces.texts,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--work", type=Path, help="keep the generated inputs here between runs")
    parser.add_argument("--release", type=Path, help="a virtual environment with an earlier topickin")
    arguments = parser.parse_args()
    logging.getLogger("topickin").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", module="tomotopy")  # that its results vary with its workers
    with TemporaryDirectory() as scratch:
        folders = arguments.data, arguments.work or Path(scratch), arguments.release
        bench = Bench(*(folder and folder.resolve() for folder in folders))
        bench.work.mkdir(exist_ok=True)
        for name in arguments.only:
            print(f"\n### {name}\n")
            for number, cells in enumerate(SECTIONS[name](bench)):
                print(f"| {' | '.join(cells)} |", flush=True)
                if number == 0:
                    print("| --- " * len(cells) + "|")


if __name__ == "__main__":
    main()
