"""The graphs that the jobs on graph structure measure, for us and for the rivals."""

from dataclasses import dataclass
from pathlib import Path

import duckdb
import igraph
import numpy as np

from datasets import CACHE, REAL_DATA, cached, digest
from harness import Timing
from shell import quote, run_sqlite

EDGE_SUMS = """SELECT sender, recipient, sum(amount) AS amount FROM transfers WHERE NOT burn
               GROUP BY sender, recipient"""


@dataclass
class Graph:
    name: str
    ledger: Path
    summing: Timing  # DuckDB's edge sums, which every rival needs first
    edges: np.ndarray  # of densely numbered nodes
    amounts: np.ndarray
    addresses: np.ndarray  # by node

    def igraph(self):
        return igraph.Graph(len(self.addresses), self.edges, directed=True)

    def after_summing(self, kernel):
        return Timing(self.summing.seconds + kernel.seconds, kernel.answer)


def summed(bench, name, ledger, db):
    summing = bench.rival(lambda: db.execute(EDGE_SUMS).fetchnumpy())
    sums = summing.answer
    ids, nodes = np.unique(np.stack([sums["sender"], sums["recipient"]], 1), return_inverse=True)
    addresses = db.execute("SELECT address FROM addresses ORDER BY id").fetchnumpy()["address"]
    return Graph(name, ledger, summing, nodes.reshape(-1, 2), sums["amount"], addresses[ids])


def generated(bench):
    data = bench.data()
    return summed(bench, bench.shape, data.ledger(), data.duckdb())


def numbered(bench, name, path):
    """From a file with a sender, a recipient, a time and a value on each line."""
    sql = f"""CREATE VIRTUAL TABLE token USING ledger(decimals=18);
        SELECT import_transfers('token', {quote(path)}, 'from=#1', 'to=#2', 'time=#3', 'value=#4');"""
    ledger = CACHE / f"{digest(sql)}.db"
    db = duckdb.connect()
    db.execute(
        f"""CREATE TABLE transfers AS
            SELECT sender::INT AS sender, recipient::INT AS recipient, value::DOUBLE / 1e18 AS amount,
                   false AS burn
            FROM read_csv({quote(path)}, delim = ' ', header = false, all_varchar = true,
                          names = [sender, recipient, time, value]);
            CREATE TABLE addresses AS
            SELECT id, id::TEXT AS address
            FROM generate_series((SELECT max(greatest(sender, recipient)) FROM transfers)) AS _(id)"""
    )
    return summed(bench, name, cached(ledger, lambda draft: run_sqlite(draft, sql)), db)


def centra(bench):
    """None without the real exports."""
    path = REAL_DATA / "ledgers/chartalist-style/networkcentra.txt"
    return numbered(bench, "Centra", path) if path.exists() else None


def leafless(bench, nodes):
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

    return numbered(bench, "no leaves", cached(CACHE / f"leafless-{nodes}.txt", write))
