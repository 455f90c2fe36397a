"""Importing JSON lines."""

from importing import COLUMNS, SUM, race, rewritten
from shell import quote


def run(bench):
    # Amounts are strings, as BigQuery writes them: DuckDB would round them as numbers.
    select = "SELECT * REPLACE (value::VARCHAR AS value)"
    path = rewritten(bench.data(), "transfers.jsonl", select, "FORMAT json")
    query = f"FROM read_ndjson({quote(path)}, columns = {COLUMNS})"
    race(bench, "import JSON lines", path, query, SUM, 2)
