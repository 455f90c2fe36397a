#!/usr/bin/env python3
"""From a pandas frame to chainconc and back. Needs the chainconc package, pandas and NumPy.

Usage: frames.py TRANSFERS.csv
"""

import sqlite3
import sys

import chainconc
import numpy as np
import pandas as pd

db = sqlite3.connect(":memory:")
chainconc.load(db)

# Base units overflow int64 and are rounded by float64, so read them as text.
pd.read_csv(sys.argv[1], dtype=str).to_sql("transfers", db, index=False)

# Any table with a sender and a recipient is a source.
weeks = pd.read_sql(
    "SELECT window_number, hhi FROM concentration_series('transfers', 'flow') WHERE NOT partial", db
)
print(f"mean HHI of {len(weeks)} weeks: {weeks.hhi.mean():.1f}")

# NumPy fits with its LAPACK and chainconc with its own. Neither sees the other's.
weeks.to_sql("weeks", db, index=False)
(slope,) = db.execute(
    "SELECT ols(hhi, window_number) ->> '$.coefficients[1]' FROM weeks"
).fetchone()
print(f"trend by chainconc: {slope:.6f}")
print(f"trend by NumPy: {np.polyfit(weeks.window_number, weeks.hhi, 1)[0]:.6f}")
