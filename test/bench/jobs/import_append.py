"""Appending a page that overlaps a ledger of 12 million rows, and memory against file size."""

import shutil
from itertools import islice
from pathlib import Path

from datasets import scratch
from importing import LEDGER
from shell import quote

NEW_ROWS, REPEATED_ROWS = 4900, 100


def append(bench, directory):
    data = bench.data(scale=10)
    page, database = Path(directory, "page.csv"), Path(directory, "append.db")
    with open(data.transfers) as file:
        header, *rows = islice(file, 1 + NEW_ROWS + REPEATED_ROWS)
    shutil.copyfile(data.ledger(), database)
    pages = iter(range(1 << 16))

    def write_page():
        """Known addresses and times under new hashes, so no chunk is ruled out by its bounds."""
        mark = f"{next(pages):04x}"
        cells = [row.split(",") for row in rows[:NEW_ROWS]]
        new = [",".join([*c[:3], f"0x{mark}{c[3][:5:-1]}", c[4]]) for c in cells]
        page.write_text("".join([header, *new, *rows[NEW_ROWS:]]))

    ours = bench.sqlite(
        database,
        f"""WITH done(summary) AS MATERIALIZED (SELECT import_transfers('token', {quote(page)}))
            SELECT summary ->> 'added', summary ->> 'duplicates' FROM done;""",
        write_page,
    )
    bench.same("append", ours.answer, [(NEW_ROWS, REPEATED_ROWS)])
    bench.at_most("append 5,000 rows to 12 million", ours.seconds * 1000, 200, " ms")


def memory(bench, directory):
    """The same addresses ten times over."""
    with open(bench.data().transfers) as file:
        header, *rows = islice(file, 200_001)
    path, database = Path(directory, "repeated.csv"), Path(directory, "memory.db")
    peaks = []
    for copies in 1, 10:
        path.write_text(header + "".join(rows) * copies)
        database.unlink(missing_ok=True)
        sql = f"{LEDGER} SELECT import_transfers('token', {quote(path)}) ->> 'added';"
        ours = bench.sqlite(database, sql, runs=1)
        bench.same("repeated rows", ours.answer, [(len(rows) * copies,)])
        peaks.append(ours.megabytes)
    bench.at_most("memory for a file ten times as long", peaks[1] / peaks[0], 1.2, "x")


def run(bench):
    with scratch() as directory:
        append(bench, directory)
        memory(bench, directory)
