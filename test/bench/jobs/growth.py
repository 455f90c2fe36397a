"""Peak memory of the main calls, and how their time and memory grow at ten times the size."""

from pathlib import Path

from datasets import scratch
from shell import quote

QUERIES = {
    "spec_grid": "SELECT * FROM spec_grid('token');",
    "steady_state": "SELECT * FROM steady_state('token') LIMIT 10;",
}


def measure(bench, data):
    ledger = data.ledger()
    timings = {name: bench.sqlite(ledger, sql, runs=2) for name, sql in QUERIES.items()}
    with scratch() as directory:
        path = Path(directory, "import.db")
        timings["import_transfers"] = bench.sqlite(
            path,
            f"""CREATE VIRTUAL TABLE token USING ledger(decimals=18);
                SELECT import_transfers('token', {quote(data.transfers)});""",
            before=lambda: path.unlink(missing_ok=True),
            runs=2,
        )
    return timings


def run(bench):
    small, large = (measure(bench, bench.data(scale=scale)) for scale in (1, 10))
    for name in small:
        bench.at_most(f"{name}: memory at scale 1", small[name].megabytes, 250, " MB")
        bench.within(f"{name}: scale 10; scale 1", large[name], small[name], 12)
        growth = large[name].megabytes / small[name].megabytes
        bench.at_most(f"{name}: growth of memory", growth, 12, "x")
