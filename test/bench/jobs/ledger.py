"""The ledger as a table: finding one address's transfers, and single-row INSERTs."""

import csv
from itertools import islice
from pathlib import Path

from datasets import scratch

INSERTS = 100_000
COLUMNS = "from_address, to_address, value, transaction_hash, block_timestamp"
LEDGER = "CREATE VIRTUAL TABLE token USING ledger(decimals=18);"
PLAIN_TABLE = f"""CREATE TABLE token({COLUMNS.replace(',', ' TEXT,')} TEXT);
                  CREATE INDEX senders ON token(from_address);
                  CREATE INDEX recipients ON token(to_address);"""


def look_up(bench, data):
    db = data.duckdb()
    for wanted in 2, 50:
        address, number = db.execute(
            f"""SELECT address, id FROM addresses JOIN
                (SELECT unnest([sender, recipient]) AS id FROM transfers) USING (id)
                GROUP BY ALL ORDER BY abs(count(*) - {wanted}), address LIMIT 1"""
        ).fetchone()
        ours = bench.sqlite(
            data.ledger(),
            f"""SELECT unix_time, amount, {COLUMNS} FROM token
                WHERE from_address = '{address}' OR to_address = '{address}' ORDER BY 1, 2;""",
        )
        expected = db.execute(
            f"SELECT time, amount FROM transfers WHERE {number} IN (sender, recipient) ORDER BY ALL"
        ).fetchall()
        job = f"one address's {len(expected)} transfers"
        bench.same(job, [row[:2] for row in ours.answer], expected, 1e-12)
        bench.at_most(job, ours.seconds * 1000, 10, " ms")


def insert(bench, data):
    with open(data.transfers) as file:
        rows = [
            (*row[:4], row[4].removesuffix(" UTC"))
            for row in islice(csv.reader(file), 1, INSERTS + 1)
        ]
    inserts = "".join(f"INSERT INTO token({COLUMNS}) VALUES {row};\n" for row in rows)
    job = f"{len(rows):,} single-row INSERTs; an indexed table"
    timings = []
    with scratch() as directory:
        path = Path(directory, "inserts.db")
        for table in LEDGER, PLAIN_TABLE:
            script = f"{table}\nBEGIN;\n{inserts}COMMIT;"
            timings.append(bench.sqlite(path, script, lambda: path.unlink(missing_ok=True), runs=3))
            stored = bench.sqlite(path, f"SELECT {COLUMNS} FROM token ORDER BY rowid;", runs=1)
            bench.same(job, stored.answer, rows)
    bench.within(job, *timings, 1)


def run(bench):
    look_up(bench, bench.data())
    insert(bench, bench.data())
