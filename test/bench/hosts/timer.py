"""Answers each line of SQL with the seconds that it took to fetch its rows, or with its error."""

import sqlite3
import sys
import time

library, database = sys.argv[1:]
db = sqlite3.connect(database, isolation_level=None)
db.enable_load_extension(True)
db.load_extension(library)
for sql in sys.stdin:
    start = time.perf_counter()
    try:
        db.execute(sql).fetchall()
        print(time.perf_counter() - start, flush=True)
    except sqlite3.Error as problem:
        print(str(problem).replace("\n", " "), flush=True)
