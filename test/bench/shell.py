"""One run of the sqlite3 shell with the extension loaded."""

import json
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def quote(text):
    """As an SQL string."""
    return "'" + str(text).replace("'", "''") + "'"


def parse_rows(output):
    """The shell prints one JSON array for each statement that has rows."""
    decoder = json.JSONDecoder(object_pairs_hook=lambda pairs: tuple(value for _, value in pairs))
    rows = []
    while output := output.lstrip():
        more, end = decoder.raw_decode(output)
        rows += more
        output = output[end:]
    return rows


def run_sqlite(database, sql):
    """Returns the seconds, the rows as tuples, and the peak megabytes."""
    # GNU time stands in between because a child of this large process would inherit its peak.
    command = ["time", "-f", "%M", "sqlite3", "-init", "/dev/null", "-bail", "-json", database]
    with tempfile.TemporaryFile("w+") as script, tempfile.TemporaryFile("w+") as output:
        script.write(f".load {json.dumps(str(ROOT / 'libchainconc'), ensure_ascii=False)}\n{sql}\n")
        script.seek(0)
        start = time.perf_counter()
        done = subprocess.run(command, stdin=script, stdout=output, stderr=subprocess.PIPE)
        seconds = time.perf_counter() - start
        if done.returncode != 0:
            raise SystemExit(f"sqlite3 failed on: {sql[:500]}\n{done.stderr.decode()}")
        output.seek(0)
        return seconds, parse_rows(output.read()), int(done.stderr.split()[-1]) * 1024 / 1e6
