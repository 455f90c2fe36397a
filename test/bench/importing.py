"""What the import jobs share: a committed import, against DuckDB loading a typed table."""

from pathlib import Path

import duckdb

from datasets import cached, scratch
from shell import quote

LEDGER = "CREATE VIRTUAL TABLE token USING ledger(decimals=18);"
COLUMNS = """{"from": VARCHAR, "to": VARCHAR, value: HUGEINT, evt_tx_hash: VARCHAR,
              block_timestamp: TIMESTAMP}"""
SUM = "sum(value)::VARCHAR"


def typed_csv(path):
    return f"FROM read_csv({quote(path)}, header = true, auto_detect = false, columns = {COLUMNS})"


def rewritten(data, name, select, options):
    def make(path):
        duckdb.execute("SET enable_progress_bar = false")
        duckdb.execute(f"COPY ({select} {typed_csv(data.transfers)}) TO {quote(path)} ({options})")

    return cached(data.directory / name, make)


def race(bench, job, path, query, total, target):
    """Returns the sizes of the two databases, in MB."""
    with scratch() as directory:
        ours_path, rival_path = Path(directory, "ours.db"), Path(directory, "rival.duckdb")

        def load():
            with duckdb.connect(rival_path) as db:
                db.execute("SET preserve_insertion_order = false; SET enable_progress_bar = false")
                db.execute(f"CREATE TABLE transfers AS {query}; CHECKPOINT")

        ours = bench.sqlite(
            ours_path,
            f"{LEDGER} SELECT import_transfers('token', {quote(path)});",
            lambda: ours_path.unlink(missing_ok=True),
        )
        rival = bench.rival(load, lambda: rival_path.unlink(missing_ok=True))
        stored = bench.sqlite(ours_path, "SELECT count(*), exact_sum(value) FROM token;", runs=1)
        with duckdb.connect(rival_path) as db:
            expected = db.execute(f"SELECT count(*), {total} FROM transfers").fetchall()
        bench.same(job, stored.answer, expected, 0)
        bench.faster(f"{job}; DuckDB", ours, rival, target)
        return ours_path.stat().st_size / 1e6, rival_path.stat().st_size / 1e6
