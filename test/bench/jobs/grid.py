"""The 28 cells of spec_grid, against DuckDB on integer-coded tables with NumPy sorting."""

from itertools import product

import numpy as np

GRID = """SELECT layer, population, excluding, period, direction, unit,
                 participants, gini, hhi, nakamoto, top10_share, top1pct_share
          FROM spec_grid('token');"""
UNITS = ["address", "entity"]
BALANCE_CELLS = list(product(["all", "active"], ["none", "burn", "burn+issuer"], UNITS))
FLOW_CELLS = list(product(["burn", "burn+issuer"], ["week", "pooled"], ["out", "in"], UNITS))
SIDES = {"out": "sender", "in": "recipient"}


def statistics(amounts):
    amounts = np.sort(amounts[amounts > 0])
    count, total = len(amounts), amounts.sum()
    top = np.cumsum(amounts[::-1]) / total
    gini = (2 * top.sum() - count - 1) / count
    hhi = 1e4 * np.einsum("i,i", amounts, amounts) / total**2
    nakamoto = np.searchsorted(top, 0.5) + 1
    return count, gini, hhi, nakamoto, top[min(count, 10) - 1], top[(count + 99) // 100 - 1]


def weekly_mean(weeks, amounts):
    occupied = np.flatnonzero(np.bincount(weeks))
    return np.mean([statistics(amounts[weeks == week]) for week in occupied], axis=0)


def columns(db, sql):
    return db.execute(sql).fetchnumpy().values()


def active_mask(db):
    active = np.zeros(db.execute("SELECT count(*) FROM addresses").fetchone()[0], bool)
    for ids in columns(db, "SELECT sender, recipient FROM transfers"):
        active[ids] = True
    return active


def query_per_cell(db):
    """One query and one sort for each cell and window."""
    db.register("activity", {"active": active_mask(db)})
    for population, excluding, unit in BALANCE_CELLS:
        tests = ["balance > 0"] + [f"NOT {kind}" for kind in excluding.split("+") if kind != "none"]
        tests += ["active"] * (population == "active")
        rows = f"FROM addresses POSITIONAL JOIN activity WHERE {' AND '.join(tests)}"
        merged = f"""SELECT balance {rows} AND kind IS NULL UNION ALL
                     SELECT sum(balance) {rows} AND kind IS NOT NULL GROUP BY entity"""
        (amounts,) = columns(db, merged if unit == "entity" else f"SELECT balance {rows}")
        yield "balance", population, excluding, None, None, unit, *statistics(amounts)
    for excluding, period, direction, unit in FLOW_CELLS:
        side = SIDES[direction]
        key = f"{side}_entity" if unit == "entity" else side
        rows = "FROM transfers WHERE NOT burn" + f" AND NOT {side}_issuer" * ("issuer" in excluding)
        if period == "week":
            cell = weekly_mean(
                *columns(db, f"SELECT week, sum(amount) {rows} GROUP BY week, {key}")
            )
        else:
            cell = statistics(*columns(db, f"SELECT sum(amount) {rows} GROUP BY {key}"))
        yield "flow", None, excluding, period, direction, unit, *cell


def shared_scans(db):
    """A program tuned to this grid: two aggregations, and NumPy derives every cell from them."""
    balance, entity, burn, issuer = columns(
        db, "SELECT balance, entity, burn, issuer FROM addresses"
    )
    kept = {"none": True, "burn": ~burn, "burn+issuer": ~(burn | issuer)}
    members = {"all": True, "active": active_mask(db)}
    merging = np.bincount(entity)[entity] > 1

    def measure(ids, amounts, excluding, unit):
        if excluding != "none":
            amounts = amounts * kept[excluding][ids]
        if unit == "entity":
            merged = merging[ids]
            _, group = np.unique(entity[ids][merged], return_inverse=True)
            amounts = np.concatenate([amounts[~merged], np.bincount(group, amounts[merged])])
        return statistics(amounts)

    everyone = slice(None)
    for population, excluding, unit in BALANCE_CELLS:
        cell = measure(everyone, balance * members[population], excluding, unit)
        yield "balance", population, excluding, None, None, unit, *cell
    windows = {}
    for direction, side in SIDES.items():
        weeks, ids, amounts = columns(
            db, f"SELECT week, {side}, sum(amount) FROM transfers WHERE NOT burn GROUP BY ALL"
        )
        masks = (weeks == week for week in np.flatnonzero(np.bincount(weeks)))
        windows["week", direction] = [(ids[mask], amounts[mask]) for mask in masks]
        windows["pooled", direction] = [(everyone, np.bincount(ids, amounts, len(entity)))]
    for excluding, period, direction, unit in FLOW_CELLS:
        cells = [measure(*window, excluding, unit) for window in windows[period, direction]]
        yield "flow", None, excluding, period, direction, unit, *np.mean(cells, axis=0)


def in_order(cells):
    return sorted(cells, key=lambda cell: str(cell[:6]))


def run(bench):
    data = bench.data()
    db = data.duckdb()
    ours = bench.sqlite(data.ledger(), GRID)
    for name, grid, target in ("a query a cell", query_per_cell, 15), (
        "shared scans",
        shared_scans,
        2,
    ):
        rival = bench.rival(lambda: list(grid(db)), runs=max(1, bench.runs // 2))
        bench.same(f"spec_grid, {name}", in_order(ours.answer), in_order(rival.answer))
        bench.faster(f"spec_grid; DuckDB, {name}", ours, rival, target)
