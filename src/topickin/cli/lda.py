"""The `lda` command, with the flags and files of the C program of that name."""

import argparse
from collections.abc import Sequence

from topickin.cli.guard import run_guarded
from topickin.cli.progress import progress_bar

_DESCRIPTION = """\
Gibbs sampling for LDA. The input has one token a line, tab-separated:
  -t 1   doc, word[, topic]
  -t 2   doc, word, kind[, topic]
  -t 3   doc, word, time[, topic]
It writes doc_topic, word_topic and token_topic for the start (0_), for each
snapshot (100_, 200_, ...) and for the end (f_). -t 3 adds topic_time."""
_EXAMPLES = """\
examples:
  lda -a 0.2 -b 0.01 -k 50 -n 1000 -s 100 -d ./input -o ./output
  lda -r 2 -a 0.2 -b 0.01 -k 50 -n 200 -d output/f_token_topic -o output"""

_FLAGS = {
    f"--{name}"
    for name in ("alpha", "beta", "topics", "sweeps", "seed", "grid", "threads", "sep", "encoding", "header")
}


def main(arguments: Sequence[str] | None = None) -> None:
    def run() -> None:
        options = vars(_parser().parse_args(arguments))
        from topickin.api.lda import run_lda

        with progress_bar() as progress:
            run_lda(**options, progress=progress)

    run_guarded(run, _FLAGS)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "lda",
        description=_DESCRIPTION,
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        argument_default=argparse.SUPPRESS,  # the defaults are those of `run_lda`
    )
    add = parser.add_argument
    add("-d", dest="data", metavar="INPUT", required=True, help="a file, a Hive folder, or - for stdin")
    add("-o", dest="output", metavar="FOLDER", help="where to write; made if missing (default .)")
    add("-t", dest="mode", type=int, help="1 plain, 2 collective, 3 topics over time (default 1)")
    add("-r", dest="resume", type=int, help="1 start at random, 2 go on from the topics in the input")
    add("-a", "--alpha", type=float, help="the prior of p(topic | doc), for each topic (default 0.05)")
    add("-b", "--beta", type=float, help="the prior of p(word | topic), for each word (default 0.01)")
    add("-k", "--topics", type=int, help="the number of topics (default 50)")
    add("-n", "--sweeps", type=int, help="the number of sweeps (default 20)")
    add("-s", dest="every", type=int, help="write a snapshot every so many sweeps (default 10)")
    add("--seed", type=int, help="with --grid, decides the result (default 0)")
    add("--grid", type=int, help="the groups that are sampled side by side (default: from the data)")
    add("--threads", type=int, help="never changes the result (default: all cores)")
    add("--sep", help="the input's separator, if it cannot be told from the file")
    add("--encoding", help="the input's encoding (default utf-8); the output is always UTF-8")
    add("--header", action=argparse.BooleanOptionalAction, help="whether the first line holds headings")
    return parser
