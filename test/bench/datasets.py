"""Generated files and the databases made from them, cached under BENCH_DIR."""

import hashlib
import os
import subprocess
import tempfile
from pathlib import Path

import duckdb

from shell import ROOT, quote, run_sqlite

CACHE = Path(os.environ.get("BENCH_DIR", ROOT / "build/bench")).resolve()
REAL_DATA = Path(os.environ.get("CHAINCONC_DATA", ROOT.parent / "shared/data"))
CENTRA = REAL_DATA / "ledgers/chartalist-style/networkcentra.txt"
CENTRA_LEDGER = f"""CREATE VIRTUAL TABLE token USING ledger(decimals=18);
    SELECT import_transfers('token', {quote(CENTRA)}, 'from=#1', 'to=#2', 'time=#3', 'value=#4');"""

# What a DuckDB user would prepare for speed: addresses as integers, and labels joined in advance.
CODED_TABLES = """
CREATE TEMP TABLE raw AS FROM read_csv({transfers}, header = true, columns = {{
    sender: VARCHAR, recipient: VARCHAR, value: HUGEINT, hash: VARCHAR, time: TIMESTAMP}});
CREATE TEMP TABLE snapshot AS FROM read_csv({balances}, header = true, columns = {{
    address: VARCHAR, value: HUGEINT}});
CREATE TEMP TABLE labels AS FROM read_csv({labels}, all_varchar = true);

CREATE TABLE addresses AS
WITH seen AS (SELECT sender AS address FROM raw UNION SELECT recipient FROM raw),
     numbered AS (SELECT row_number() OVER (ORDER BY seen.address IS NULL, address)::INT - 1 AS id,
                         address, coalesce(value / 1e18, 0) AS balance
                  FROM seen FULL JOIN snapshot USING (address)),
     entities AS (SELECT entity, min(id) AS id FROM numbered JOIN labels USING (address) GROUP BY 1)
SELECT numbered.*, coalesce(entities.id, numbered.id) AS entity, kind,
       address SIMILAR TO '0x0{{36}}(0000|dead)' AS burn, coalesce(kind = 'issuer', false) AS issuer
FROM numbered LEFT JOIN labels USING (address) LEFT JOIN entities USING (entity) ORDER BY 1;

CREATE TABLE transfers AS
SELECT s.id AS sender, r.id AS recipient, value / 1e18 AS amount, epoch(time)::BIGINT AS time,
       ((time::DATE - (SELECT min(time)::DATE FROM raw)) // 7)::TINYINT AS week,
       s.burn OR r.burn AS burn, s.entity AS sender_entity, r.entity AS recipient_entity,
       s.issuer AS sender_issuer, r.issuer AS recipient_issuer
FROM raw JOIN addresses s ON s.address = sender JOIN addresses r ON r.address = recipient
ORDER BY raw.rowid;
"""


def scratch():
    """A directory beside the cache, for a `with` statement."""
    CACHE.mkdir(parents=True, exist_ok=True)
    return tempfile.TemporaryDirectory(dir=CACHE)


def cached(path, make):
    """`path`, made first by make(other_path) if absent. No other run sees it half written."""
    if not path.exists():
        with scratch() as directory:
            draft = Path(directory, path.name)
            make(draft)
            try:
                draft.rename(path)
            except OSError:
                if not path.exists():
                    raise
    return path


def digest(text="", sources=""):
    """Names a cache entry after the text and the source files that it depends on."""
    files = sorted(ROOT.glob(sources)) if sources else []
    return hashlib.sha256(text.encode() + b"".join(map(Path.read_bytes, files))).hexdigest()[:8]


class Dataset:
    """`transfers`, `balances`, `labels` and `planted` are the generator's files."""

    def __init__(self, shape, scale, seed, bigquery=False):
        options = [f"--shape={shape}", f"--scale={scale}", f"--seed={seed}"]
        options += ["--bigquery"] * bigquery
        name = f"{shape}-{scale:g}-{seed}{'-bigquery' * bigquery}-{digest(sources='data/*.[ch]')}"
        self.directory = cached(
            CACHE / name,
            lambda path: subprocess.run([ROOT / "build/generate", *options, path], check=True),
        )
        self.transfers = self.directory / "transfers.csv"
        self.balances = self.directory / "balances.csv"
        self.labels = self.directory / "labels.csv"
        self.planted = self.directory / "planted.csv"

    def sqlite(self, sql):
        """The path of the SQLite database that `sql` builds. Copy it before writing to it."""
        path = self.directory / f"{digest(sql)}.db"
        return cached(path, lambda draft: run_sqlite(draft, sql))

    def ledger(self):
        """The path of a database with the ledger `token`, its snapshot and its labels."""
        return self.sqlite(
            f"""CREATE VIRTUAL TABLE token USING ledger(decimals=18);
                SELECT import_transfers('token', {quote(self.transfers)});
                SELECT import_balances('token', {quote(self.balances)});
                SELECT import_labels('token', {quote(self.labels)});""",
        )

    def duckdb(self):
        """A read-only connection to CODED_TABLES. Addresses in transfers have the lowest ids."""
        files = {name: quote(getattr(self, name)) for name in ("transfers", "balances", "labels")}

        def make(path):
            with duckdb.connect(path) as connection:
                connection.execute(CODED_TABLES.format(**files))

        path = cached(self.directory / f"{digest(CODED_TABLES)}.duckdb", make)
        return duckdb.connect(path, read_only=True)
