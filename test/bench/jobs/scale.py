"""A hundred million transfers among ten million addresses, against twelve million of that shape.
It needs 7 GB of disk, and runs only when it is named."""

import subprocess
from pathlib import Path

from datasets import scratch
from harness import Timing
from shell import ROOT, quote

QUERIES = {
    "spec_grid": "SELECT * FROM spec_grid('token');",
    "weekly series": """SELECT window_start, nodes, edges, hhi_out, hhi_in, top_k_retention
                        FROM concentration_series('token', 'flow');""",
    "daily ownership": "SELECT hhi FROM concentration_series('token') WHERE period = 'day';",
    "steady_state": "SELECT * FROM steady_state('token') LIMIT 10;",
    "pagerank": "SELECT * FROM pagerank('token') LIMIT 10;",
    "graph_communities": "SELECT * FROM graph_communities('token') LIMIT 10;",
}


def measure(bench, scale):
    """Returns the number of transfers and the timings. No file of transfers is ever written."""
    with scratch() as directory:
        ledger, pipe = Path(directory, "scale.db"), Path(directory, "pipe")
        subprocess.run(["mkfifo", pipe], check=True)
        options = [
            "--shape=busy",
            f"--scale={scale}",
            f"--seed={bench.seed}",
            "--stdout",
            directory,
        ]
        generator = subprocess.Popen(
            ["sh", "-c", 'exec "$@" >"$0"', pipe, ROOT / "build/generate", *options]
        )
        piped = bench.sqlite(
            ledger,
            f"""CREATE VIRTUAL TABLE token USING ledger(decimals=18);
                SELECT import_transfers('token', {quote(pipe)}) ->> 'added';""",
            runs=1,
        )
        generator.wait()
        bench.sqlite(
            ledger,
            f"""SELECT import_balances('token', {quote(f"{directory}/balances.csv")}, 'as_of=2026-06-25');
                SELECT import_labels('token', {quote(f"{directory}/labels.csv")});""",
            runs=1,
        )
        timings = {name: bench.sqlite(ledger, sql) for name, sql in QUERIES.items()}
    return piped.answer[0][0], {"generating and importing": piped, **timings}


def run(bench):
    (few, small), (many, large) = measure(bench, 12), measure(bench, 100)
    for name in small:
        in_proportion = Timing(small[name].seconds * many / few, None)
        bench.within(
            f"{name}: {many:,} rows; {few:,} in proportion", large[name], in_proportion, 1.5
        )
        bench.at_most(f"{name}: memory", large[name].megabytes, 6000, " MB")
