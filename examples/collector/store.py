"""The database: the ledger, and the collector's progress, which is committed with its rows."""

import json
import sqlite3
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Callable, Iterator, Optional

from console import Failure
from node import Json

SCHEMA = """
CREATE TABLE IF NOT EXISTS collector_jobs(
  ledger TEXT PRIMARY KEY COLLATE NOCASE, source TEXT NOT NULL, token TEXT NOT NULL, wrapped TEXT,
  first_block INTEGER NOT NULL, last_block INTEGER, rows INTEGER NOT NULL, commits INTEGER NOT NULL
);
CREATE TABLE IF NOT EXISTS collector_blocks(
  ledger TEXT COLLATE NOCASE, number INTEGER, hash TEXT NOT NULL, timestamp INTEGER, producer TEXT,
  PRIMARY KEY(ledger, number)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS collector_wallets(
  ledger TEXT COLLATE NOCASE, address TEXT, action TEXT, next_block INTEGER NOT NULL,
  PRIMARY KEY(ledger, address, action)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS collector_sample(
  ledger TEXT COLLATE NOCASE, address TEXT, depth INTEGER NOT NULL, PRIMARY KEY(ledger, address)
) WITHOUT ROWID;
"""
PROGRESS_TABLES = ("collector_blocks", "collector_wallets", "collector_sample")
LOCK_WAIT_SECONDS = 60


@dataclass
class Job:
    """What a ledger is filled with. None stands for what an earlier run chose."""

    source: str
    token: str
    wrapped: Optional[str]
    first_block: Optional[int]


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def connect(path: str, extension: str) -> sqlite3.Connection:
    if not hasattr(sqlite3.Connection, "enable_load_extension"):
        raise Failure(
            "this Python cannot load SQLite extensions; run the collector with one that can, "
            "such as Debian's /usr/bin/python3"
        )
    db = sqlite3.connect(path, timeout=LOCK_WAIT_SECONDS, isolation_level=None)
    db.enable_load_extension(True)
    try:
        db.load_extension(extension)
    except sqlite3.Error as error:
        raise Failure(f"cannot load {extension}: {error}; give --extension") from None
    db.enable_load_extension(False)
    return db


class Store:
    def __init__(self, db: sqlite3.Connection, ledger: str) -> None:
        self.db, self.ledger = db, ledger
        self.first_block = self.commits = self.added = 0
        self.options: list[str] = []
        self.skipped: Counter[str] = Counter()
        self.notes: dict[str, None] = {}

    def _run(self, sql: str, *values: Any) -> sqlite3.Cursor:
        """?1 is the ledger's name."""
        return self.db.execute(sql, (self.ledger, *values))

    def _value(self, sql: str, *values: Any) -> Any:
        rows = self._run(sql, *values).fetchall()
        return rows[0][0] if rows else None

    def _job(self, column: str) -> Any:
        return self._value(f"SELECT {column} FROM collector_jobs WHERE ledger = ?1")

    def _set_job(self, assignment: str, value: Any) -> None:
        self._run(f"UPDATE collector_jobs SET {assignment} WHERE ledger = ?1", value)

    def has_table(self, name: str) -> bool:
        return bool(self.db.execute("SELECT 1 FROM pragma_table_info(?)", (name,)).fetchall())

    def has_job(self) -> bool:
        tables = self.has_table(self.ledger) and self.has_table("collector_jobs")
        return tables and self._job("source") is not None

    def addresses_in(self, table: str) -> list[str]:
        query = f"SELECT t.address FROM {quoted(table)} AS t WHERE t.address IS NOT NULL"
        return [str(address) for address, in self.db.execute(query)]

    def row_count(self) -> int:
        return int(self.db.execute(f"SELECT count(*) FROM {quoted(self.ledger)}").fetchall()[0][0])

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self.db:
            self.db.execute("BEGIN IMMEDIATE")
            if self._job("commits") != self.commits:
                raise Failure(f"another collector is filling {self.ledger}; run one at a time")
            yield
            self._set_job("commits = ?2", self.commits + 1)
        self.commits += 1

    def _forget_progress(self) -> None:
        for table in PROGRESS_TABLES:
            self._run(f"DELETE FROM {table} WHERE ledger = ?1")

    def open(self, job: Job, find_decimals: Callable[[], int]) -> None:
        """Makes the ledger if need be, and starts the job or takes it up again."""
        is_new = not self.has_table(self.ledger)
        decimals = None if self.has_job() else find_decimals()
        with self.db:
            self.db.executescript("BEGIN IMMEDIATE;" + SCHEMA)
            if is_new:
                self.db.execute(
                    f"CREATE VIRTUAL TABLE {quoted(self.ledger)} "
                    f"USING ledger(decimals={decimals}, token='{job.token}')"
                )
            self._check_ledger(job.token, decimals)
            if is_new or (self._job("rows") and not self.row_count()):
                self._forget_progress()
                self._run("DELETE FROM collector_jobs WHERE ledger = ?1")
            self._take_up(job)
        self.first_block, self.commits = self._job("first_block"), self._job("commits")
        # Explorers misstate some tokens' decimals, which amounts in base units do not need.
        self.options = [f"token={job.token}", f"part_of={job.source}", "units=base"]
        if self._job("wrapped"):
            self.options.append(f"wrapped={self._job('wrapped')}")

    def _take_up(self, job: Job) -> None:
        self._run(
            "INSERT OR IGNORE INTO collector_jobs VALUES (?1, ?2, ?3, NULL, ?4, NULL, 0, 0)",
            job.source,
            job.token,
            job.first_block or 0,
        )
        self._set_job("wrapped = coalesce(wrapped, ?2)", job.wrapped)
        for column in ("source", "token", "wrapped"):
            before, now = self._job(column), getattr(job, column)
            if now not in (None, before):
                raise Failure(
                    f"{self.ledger} was collected with {column} '{before}', not '{now}'; "
                    "give another ledger's name"
                )

    def _check_ledger(self, token: str, decimals: Optional[int]) -> None:
        info = dict(self._run("SELECT key, value FROM ledger_info(?1)"))
        if str(info["token"]).startswith("0x") and info["token"] != token:
            raise Failure(f"{self.ledger} holds {info['token']}; give another ledger's name")
        if decimals not in (None, info["decimals"]):
            raise Failure(
                f"{self.ledger} has {info['decimals']} decimals, not {decimals}; give another "
                "ledger's name, or --decimals to go on"
            )

    def resume(self, first_block: Optional[int], restart: bool) -> None:
        """Refuses to go on where that would leave a hole, unless told to fetch all again."""
        with self._transaction():
            rows = self.row_count()
            if restart:
                self._forget_progress()
                self.first_block = self.first_block if first_block is None else first_block
                self._set_job("first_block = ?2, last_block = NULL", self.first_block)
            elif first_block not in (None, self.first_block):
                raise Failure(
                    f"{self.ledger} was collected from block {self.first_block}; leave out "
                    "--from-block to resume, or give --restart"
                )
            elif rows < self._job("rows"):
                raise Failure(
                    f"rows have been deleted from {self.ledger} since it was collected; "
                    "give --restart to fetch them again"
                )
            self._set_job("rows = ?2", rows)

    def _import(self, records: list[Json], *more_options: str) -> None:
        if not records:
            return
        values = ["\n".join(map(json.dumps, records)).encode(), *self.options, *more_options]
        try:
            text = self._value(f"SELECT import_transfers(?1{', ?' * len(values)})", *values)
        except sqlite3.OperationalError as error:
            message = str(error).replace("(blob)", "a reply").replace("'wrapped=", "'--wrapped=")
            raise Failure(message) from None
        summary = json.loads(text)
        if "other_token" in summary["skipped"]:
            raise Failure(f"{self.ledger} holds another token; give another ledger's name")
        self._set_job("rows = rows + ?2", summary["added"])
        self.added += summary["added"]
        self.skipped.update(summary["skipped"])
        self.notes.update(dict.fromkeys(summary["notes"]))

    # Following a node.

    def blocks(self, highest: int, order: str = "") -> list[tuple[int, str]]:
        query = "SELECT number, hash FROM collector_blocks WHERE ledger = ?1 AND number <= ?2"
        return self._run(f"{query} ORDER BY number {order}", highest).fetchall()

    def newest_block(self, highest: int) -> Optional[tuple[int, str]]:
        return next(iter(self.blocks(highest, "DESC LIMIT 1")), None)

    def next_block(self) -> int:
        newest = self._value("SELECT max(number) FROM collector_blocks WHERE ledger = ?1")
        return self.first_block if newest is None else int(newest) + 1

    def add_blocks(self, records: list[Json], headers: list[Json]) -> None:
        with self._transaction():
            self._import(records)
            for block in headers:
                self._run(
                    "INSERT INTO collector_blocks VALUES (?1, ?2, ?3, ?4, lower(?5))",
                    int(block["number"], 16),
                    block["hash"],
                    int(block["timestamp"], 16),
                    block.get("miner"),
                )

    def undo_from(self, first: int) -> int:
        """Deletes what was collected from block `first` on, and gives the number of transfers."""
        with self._transaction():
            undone = self.db.execute(
                f"DELETE FROM {quoted(self.ledger)} WHERE block_number >= ? AND block_number < ?",
                (first, self.next_block()),
            ).rowcount
            self._run("DELETE FROM collector_blocks WHERE ledger = ?1 AND number >= ?2", first)
            self._set_job("rows = rows - ?2", undone)
        return undone

    # Crawling.

    def crawl_end(self, given: Optional[int], find: Callable[[], int]) -> int:
        """All wallets are read up to one block, however long the crawl takes."""
        before: Optional[int] = self._job("last_block")
        last = given if given is not None else before if before is not None else find()
        if last < self.first_block:
            raise Failure(f"the crawl would end at block {last}, before its first block")
        fetched = self._value("SELECT max(next_block) - 1 FROM collector_wallets WHERE ledger = ?1")
        if fetched is not None and last < fetched:
            raise Failure(f"{self.ledger} already reaches block {fetched}; raise --to-block")
        with self._transaction():
            self._set_job("last_block = ?2", last)
        return last

    def wallet_block(self, wallet: str, action: str) -> int:
        query = (
            "SELECT next_block FROM collector_wallets WHERE (ledger, address, action) = (?, ?, ?)"
        )
        block = self._value(query, wallet, action)
        return self.first_block if block is None else int(block)

    def add_wallet_rows(self, wallet: str, action: str, rows: list[Json], next_block: int) -> None:
        with self._transaction():
            self._import(rows, "sampled=yes")
            self._run(
                "REPLACE INTO collector_wallets VALUES (?, ?, ?, ?)", wallet, action, next_block
            )

    def sample(self, seeds: list[str], max_wallets: int, max_depth: int) -> dict[str, int]:
        """Each wallet's depth. Seeds that have sent nothing are at depth 0 too."""
        sample, start = dict.fromkeys(seeds, 0), json.dumps(seeds)
        sent = f"{quoted(self.ledger)} WHERE from_address IN (SELECT value FROM json_each(?2))"
        if self._value(f"SELECT 1 FROM {sent} LIMIT 1", start):
            found = "sample_wallets(?1, ?2, ?3, ?4) WHERE unknown = 'skip'"
            sample.update(
                self._run(f"SELECT address, depth FROM {found}", start, max_wallets, max_depth)
            )
        return sample

    def keep_sample(self, sample: dict[str, int]) -> None:
        with self._transaction():
            self._run("DELETE FROM collector_sample WHERE ledger = ?1")
            for wallet, depth in sample.items():
                self._run("INSERT INTO collector_sample VALUES (?, ?, ?)", wallet, depth)
