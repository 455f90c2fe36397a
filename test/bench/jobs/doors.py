# packages: nodejs
"""Every function through every door, in warm processes. It prints a table for each ledger, and
reports the function that is furthest from each door's floor."""

import math
import os
import statistics
import subprocess
import sys
from pathlib import Path

from datasets import CACHE, CENTRA, CENTRA_LEDGER, cached, digest, scratch
from examples import DOORS_SQL, SCAN, TABLE, TRAINED, VIEW, Example, Ledger
from shell import ROOT, quote, run_sqlite

HOSTS = {"tcl": ("tclsh", "tcl"), "python": (sys.executable, "py"), "node": ("node", "js")}
MODULES = ROOT / "build/bench-node"  # the tests' own copy is not optimised
LIMITS = {"table": 2, "view": 2, "join": 2, "python": 1.5, "node": 1.5}
NOISE = 0.0002  # seconds; below this, a ratio says nothing


class Host:
    def __init__(self, name, database, directory):
        program, suffix = HOSTS[name]
        self.process = subprocess.Popen(
            [program, ROOT / f"test/bench/hosts/timer.{suffix}", ROOT / "libchainconc", database],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            cwd=directory,
            env={**os.environ, "NODE_PATH": str(MODULES / "node_modules")},
        )

    def once(self, sql):
        print(" ".join(sql.split()), file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        try:
            return float(answer)
        except ValueError:
            raise SystemExit(f"{sql}\n{answer}") from None

    def best(self, sql, undo=False):
        """Repeats a quick call, up to 20 times or a tenth of a second."""
        times = []
        while len(times) < 20 and sum(times) < 0.1 or len(times) == 1 and times[0] < 0.3:
            if undo:
                self.once("BEGIN")
                self.once("CREATE VIRTUAL TABLE temp.fresh USING ledger(decimals=18)")
            times.append(self.once(sql))
            if undo:
                self.once("ROLLBACK")
        return min(times)

    def close(self):
        self.process.communicate()


def generated(bench, name, shape, scale):
    data = bench.data(shape, scale)
    sql = f"""CREATE VIRTUAL TABLE token USING ledger(decimals=18);
              SELECT import_transfers('token', {quote(data.transfers)});
              SELECT import_balances('token', {quote(data.balances)}, 'as_of=2026-06-25');
              SELECT import_labels('token', {quote(data.labels)}); {DOORS_SQL}"""
    return Ledger(name, data.sqlite(sql), words={"data/sample": str(data.directory)})


def centra():
    """It has no labels, so its busiest addresses stand in for exchanges."""
    sql = f"""{CENTRA_LEDGER} {DOORS_SQL}
              INSERT INTO address_labels(address, kind)
              SELECT address, 'exchange' FROM address_activity('token') LIMIT 20;"""
    path = cached(CACHE / f"{digest(sql)}.db", lambda draft: run_sqlite(draft, sql))
    return Ledger(
        "Centra", path, {"balances": "'net'"}, {"2026-04": "2018-01", "2026-05": "2018-02"}
    )


def measure(example, ledger, hosts, scans):
    """The seconds on a ledger, and each other door's distance from its floor."""
    tcl, sql = hosts["tcl"], example.on(ledger, "token")
    undo = example.name.startswith("import_")
    if undo:
        sql = sql.replace("('token'", "('fresh'")
    own, distances = tcl.best(sql, undo), {}
    for door, source in ("table", TABLE), ("view", VIEW):
        if example.takes_rows:
            floor = tcl.best(example.on(ledger, source, example.reading()))
            distances[door] = tcl.best(example.on(ledger, source)) / floor
        elif example.takes_source:
            distances[door] = (tcl.best(example.on(ledger, source)) - own) / scans[source]
    if example.is_table and example.takes_source:
        join, *sides = map(tcl.best, example.joined(ledger))
        distances["join"] = join / sum(sides)
    for name in "python", "node":
        distances[name] = max(hosts[name].best(sql, undo), NOISE) / max(own, NOISE)
    return own, distances


def sweep(bench, ledger, examples):
    with scratch() as directory:
        hosts = {name: Host(name, ledger.path, directory) for name in HOSTS}
        scans = {source: hosts["tcl"].best(SCAN.format(source)) for source in (TABLE, VIEW)}
        print(f"\n{ledger.name}: SQLite scans the table in {1000 * scans[TABLE]:.2f} ms", end="")
        print(f" and the view in {1000 * scans[VIEW]:.2f} ms")
        print(f"{'':26}{'ledger, ms':>11}", *(f"{door:>7}" for door in LIMITS))
        rows = {}
        for example in examples:
            if example.reads_file and "data/sample" not in ledger.words:
                continue
            own, distances = rows[example.name] = measure(example, ledger, hosts, scans)
            cells = (
                f"{distances.get(door, math.nan):7.1f}".replace("nan", "   ") for door in LIMITS
            )
            print(f"{example.name:26}{1000 * own:11.2f}", *cells, flush=True)
        for host in hosts.values():
            host.close()
    for door, limit in LIMITS.items():
        distances = {name: row[1][door] for name, row in rows.items() if door in row[1]}
        if distances:
            middle = statistics.median(distances.values())
            bench.at_most(f"{ledger.name}, {door}: the median", middle, limit, "x")
            worst = max(distances, key=distances.get)
            bench.at_most(f"{ledger.name}, {door}: {worst}", distances[worst], limit, "x")
    return {name: row[0] for name, row in rows.items()}


def run(bench):
    if not Path(MODULES, "node_modules/better-sqlite3").exists():
        subprocess.run(["npm", "install", "--prefix", MODULES, "better-sqlite3@12"], check=True)
    listing = (
        "SELECT name, kind, topic, arguments, ifnull(columns, ''), example FROM chainconc_help;"
    )
    helps = {name: rest for name, *rest in run_sqlite(":memory:", listing)[1]}
    examples = [Example(helps, name) for name in (bench.only.split(",") if bench.only else helps)]
    examples = [example for example in examples if example.name != "chainconc_config"]
    if bench.scale == 1:
        times = sweep(bench, generated(bench, "1,000 rows", "sample", 0.27), examples)
        for name in sorted(set(times) - set(TRAINED), key=times.get)[-5:]:
            bench.at_most(f"1,000 rows: {name}", 1000 * times[name], 2, " ms")
        if CENTRA.exists():
            sweep(bench, centra(), examples)
    sweep(bench, generated(bench, bench.shape, bench.shape, bench.scale), examples)
