"""The service under load from wrk, which shares its cores."""

import re
import subprocess

from speed_tools import HEADING, THREADS, Bench, Rows, lone_row, serving

import topickin

_MOST_IDS = 200_000
_EACH_IN_TURN = """
local targets, count = {}, 0
for line in io.lines([[%s]]) do targets[#targets + 1] = line end
request = function()
  count = count + 1
  return wrk.format("GET", targets[1 + count %% #targets])
end
"""


def service(bench: Bench) -> Rows:
    """The service keeps no answers, and the requests go through the ids in turn."""
    yield HEADING
    path, targets, script = bench.reference_model(), bench.work / "targets.txt", bench.work / "each.lua"
    view = topickin.load(path).view
    script.write_text(_EACH_IN_TURN % targets)
    routes = {
        "/recommend?user=": (view.user_ids, "2,000; 15 ms"),
        "/similar?item=": (view.corpus.item_ids, "3,000; 10 ms"),
    }
    for workers in (1, THREADS):
        with serving(path, f"--workers={workers}") as address:
            for route, (ids, target) in routes.items():
                targets.write_text("".join(f"{route}{each}\n" for each in list(ids)[:_MOST_IDS]))
                for length in ("3s", "5s"):  # the first round warms every worker
                    call = ["wrk", "-t1", "-c8", f"-d{length}", "--latency", "-s", str(script), address]
                    printed = subprocess.run(call, capture_output=True, text=True, check=True).stdout
                assert "Non-2xx" not in printed, printed
                rate, slow = (
                    re.search(rf"{label}\s+(\S+)", printed)[1] for label in ("Requests/sec:", "99%")
                )
                what = f"`{route.split('?')[0]}`, `--workers {workers}`"
                yield lone_row(what, f"{float(rate):,.0f} a second, 99% in {slow}", target)
