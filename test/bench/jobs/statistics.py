"""The statistics over a plain table of transfers, against the usual Python libraries.

Both sides start from the same SQLite file, so the rival's time includes fetching its columns.
"""
# packages: statsmodels scikit-learn powerlaw

import sqlite3
import warnings
from itertools import chain

import numpy as np
import powerlaw
import statsmodels.api as sm
from scipy import stats
from sklearn import metrics


def tables(data):
    return data.sqlite(
        f""".import --csv --schema temp "{data.transfers}" raw
            CREATE TABLE degrees AS
            SELECT "from" AS address, count(*) AS degree FROM raw GROUP BY 1;
            CREATE TABLE t AS
            SELECT ln(1 + value / 1e18) AS y,
                   julianday(substr(block_timestamp, 1, 19)) - 2461125 AS time,
                   degree, ln(degree) AS log_degree, degree > 100 AS busy, degrees.rowid AS wallet
            FROM raw JOIN degrees ON address = "from";"""
    )


def regression(y, *x, **options):
    fit = sm.OLS(y, sm.add_constant(np.column_stack(x))).fit(**options)
    return fit.bse[-1]


def clustered(wallet, *columns):
    return regression(*columns, cov_type="cluster", cov_kwds={"groups": wallet.astype(int)})


def ks_distance(group, x):
    return stats.ks_2samp(x[group == 0], x[group == 1], method="asymp").statistic


def tail_exponent(degrees):
    with warnings.catch_warnings(action="ignore"):
        return powerlaw.Fit(degrees, discrete=True, estimate_discrete=False, verbose=False).alpha


LAST_ERROR = " ->> '$.standard_errors[#-1]'"
# The function, its columns and table, what to take from its result, the rival, and the tolerance.
JOBS = [
    ("pearson", "y, degree", "t", "", lambda *c: stats.pearsonr(*c)[0], 1e-9),
    ("spearman", "y, degree", "t", "", lambda *c: stats.spearmanr(*c)[0], 1e-9),
    ("auc", "busy, y", "t", "", metrics.roc_auc_score, 1e-9),
    ("average_precision", "busy, y", "t", "", metrics.average_precision_score, 1e-9),
    ("ks_test", "busy, y", "t", " ->> 'd'", ks_distance, 1e-9),
    ("ols", "y, time, busy, log_degree", "t", LAST_ERROR, regression, 1e-9),
    ("ols_clustered", "wallet, y, time, busy, log_degree", "t", LAST_ERROR, clustered, 1e-8),
    ("power_law", "degree", "degrees", " ->> 'alpha'", tail_exponent, 1e-3),
]


def fetch(path, columns, table):
    rows = sqlite3.connect(path).execute(f"SELECT {columns} FROM {table}")
    return np.fromiter(chain.from_iterable(rows), float).reshape(-1, len(rows.description)).T


def run(bench):
    path = tables(bench.data())
    for name, columns, table, part, reference, tolerance in JOBS:
        ours = bench.sqlite(path, f"SELECT {name}({columns}){part} FROM {table};", runs=3)
        rival = bench.rival(lambda: reference(*fetch(path, columns, table)), runs=2)
        bench.same(name, ours.answer, [[rival.answer]], tolerance)
        bench.faster(f"{name}; Python", ours, rival, 2)
