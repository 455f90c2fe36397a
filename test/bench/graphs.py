"""The ledgers and graphs that the jobs on fund flow and graph structure measure."""

import sys
from dataclasses import dataclass
from pathlib import Path

import duckdb
import numpy as np

from datasets import CACHE, CENTRA, cached, digest
from harness import Timing
from shell import quote, run_sqlite

EDGE_SUMS = """SELECT sender, recipient, sum(amount) AS amount FROM transfers WHERE NOT burn
               GROUP BY sender, recipient"""


@dataclass
class Ledger:
    """The same transfers as the ledger `token` and as DuckDB's integer-coded tables."""

    name: str
    path: Path
    db: duckdb.DuckDBPyConnection

    def column(self, sql):
        return [value for value, in self.db.execute(sql).fetchall()]


class Graph:
    """A ledger's edges between densely numbered nodes. Every rival first needs DuckDB's sums."""

    def __init__(self, bench, ledger):
        self.name, self.path = ledger.name, ledger.path
        self.summing = bench.rival(lambda: ledger.db.execute(EDGE_SUMS).fetchnumpy())
        sums = self.summing.answer
        ends = np.stack([sums["sender"], sums["recipient"]], 1)
        ids, nodes = np.unique(ends, return_inverse=True)
        addresses = ledger.db.execute("SELECT address FROM addresses ORDER BY id").fetchnumpy()
        self.edges, self.amounts = nodes.reshape(-1, 2), sums["amount"]
        self.addresses = addresses["address"][ids]

    def igraph(self):
        import igraph

        return igraph.Graph(len(self.addresses), self.edges, directed=True)

    def after_summing(self, kernel):
        return Timing(self.summing.seconds + kernel.seconds, kernel.answer)


def generated(bench, shape=None):
    data = bench.data(shape)
    return Ledger(shape or bench.shape, data.ledger(), data.duckdb())


def numbered(name, path):
    """From a file with a sender, a recipient, a time and a value on each line."""
    sql = f"""CREATE VIRTUAL TABLE token USING ledger(decimals=18);
        SELECT import_transfers('token', {quote(path)}, 'from=#1', 'to=#2', 'time=#3', 'value=#4');"""
    db = duckdb.connect()
    db.execute(
        f"""CREATE TABLE raw AS FROM read_csv({quote(path)}, delim = ' ', header = false,
                columns = {{s: VARCHAR, r: VARCHAR, time: BIGINT, value: DOUBLE}});
            CREATE TABLE addresses AS
                SELECT (row_number() OVER () - 1)::INT AS id, address, false AS burn
                FROM (SELECT s AS address FROM raw UNION SELECT r FROM raw);
            CREATE TABLE transfers AS
                SELECT a.id AS sender, b.id AS recipient, value / 1e18 AS amount, false AS burn
                FROM raw JOIN addresses a ON a.address = s JOIN addresses b ON b.address = r;"""
    )
    ledger = cached(CACHE / f"{digest(sql)}.db", lambda draft: run_sqlite(draft, sql))
    return Ledger(name, ledger, db)


def centra():
    """None without the real exports."""
    if CENTRA.exists():
        return numbered("Centra", CENTRA)
    print(f"skipped Centra: there is no {CENTRA}", file=sys.stderr)
    return None


def leafless(bench, nodes=100_000):
    """Nothing folds: each address pays eight others, mostly in its own group of 500, some of them
    far more popular than the rest."""
    nodes = max(1, round(nodes * bench.scale / 500)) * 500

    def write(path):
        random = np.random.default_rng(1)
        senders = random.permutation(np.repeat(np.arange(nodes), 8))
        size = len(senders)
        groups = np.where(random.random(size) < 0.8, senders, random.integers(nodes, size=size))
        recipients = groups // 500 * 500 + (500 * random.random(size) ** 2).astype(int)
        times = 1_700_000_000 + np.arange(size)
        values = random.lognormal(30, 2, size).astype(np.int64)
        np.savetxt(path, np.stack([senders, recipients, times, values], 1), fmt="%d")

    return numbered("no leaves", cached(CACHE / f"leafless-{nodes}.txt", write))


def ledgers(bench):
    """Every shape, or only the generated one if the command line chose its shape or scale."""
    yield generated(bench)
    if (bench.shape, bench.scale) != ("link", 1):
        return
    yield from (generated(bench, shape) for shape in ("uni", "busy"))
    yield leafless(bench)
    if real := centra():
        yield real
