"""The aggregates over a plain table of holders, and over sliding frames."""

import numpy as np
from scipy import stats

SLIDING_ROWS = 200_000


def holders_table(data):
    return data.sqlite(
        f""".import --csv --schema temp "{data.balances}" raw
            CREATE TABLE holders AS
            SELECT address, balance / 1e18 AS x, balance AS value FROM raw;"""
    )


def gini(x):
    return 2 * np.sum(np.arange(1, len(x) + 1) * np.sort(x)) / (len(x) * x.sum()) - 1 - 1 / len(x)


def nakamoto(x):
    return np.searchsorted(np.cumsum(np.sort(x)[::-1]), x.sum() / 2) + 1


REFERENCES = {
    "gini(x)": gini,
    "hhi(x)": lambda x: np.sum((100 * x / x.sum()) ** 2),
    "nakamoto(x)": nakamoto,
    "top_pct_share(x, 1)": lambda x: np.sort(x)[len(x) // -100 :].sum() / x.sum(),
    "theil(x)": lambda x: np.log(len(x)) - stats.entropy(x),
    "atkinson(x, 0.5)": lambda x: 1 - stats.pmean(x, 0.5) / x.mean(),
    "quantile(x, 0.9)": lambda x: np.quantile(x, 0.9),
    "gini(value)": gini,
    "nakamoto(value)": nakamoto,
}


def slide(bench, path, call, x):
    """A frame 100 times as long would take 100 times the time if it were rebuilt for each row."""
    rows = min(len(x), SLIDING_ROWS)
    timings = []
    for frame in rows // 2, rows // 200:
        timing = bench.sqlite(
            path,
            f"""SELECT {call} OVER (ORDER BY rowid ROWS {frame - 1} PRECEDING) FROM holders
                WHERE rowid <= {rows} LIMIT 1 OFFSET {rows - 1};""",
            runs=2,
        )
        bench.same(call, timing.answer, [[REFERENCES[call](x[rows - frame : rows])]])
        timings.append(timing)
    bench.within(f"{call} over {rows // 2:,} rows; over {rows // 200:,}", *timings, 3)


def run(bench):
    data = bench.data()
    path = holders_table(data)
    x = np.loadtxt(data.balances, delimiter=",", skiprows=1, usecols=1) / 1e18
    sums = {
        name: bench.sqlite(path, f"SELECT sum({name}) FROM holders;") for name in ("x", "value")
    }
    for call, reference in REFERENCES.items():
        column = "value" if "value" in call else "x"
        ours = bench.sqlite(path, f"SELECT {call} FROM holders;")
        bench.same(call, ours.answer, [[reference(x)]])
        bench.within(f"{call}; sum({column})", ours, sums[column], 2)
    for call in "gini(x)", "nakamoto(x)":
        slide(bench, path, call, x)
