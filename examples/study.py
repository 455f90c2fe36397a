#!/usr/bin/env python3
"""The range of a token's HHI, from Python. Needs the chainconc package.

Usage: study.py DIRECTORY, which holds transfers.csv, balances.csv and labels.csv.
"""

import sqlite3
import sys
from pathlib import Path

import chainconc

db = sqlite3.connect(":memory:")
chainconc.load(db)

db.execute("CREATE VIRTUAL TABLE token USING ledger(decimals=18)")
for part in "transfers", "balances", "labels":
    db.execute(f"SELECT import_{part}('token', ?)", [str(Path(sys.argv[1], f"{part}.csv"))])

ranges = "SELECT layer, low, high FROM spec_range('token') WHERE statistic = 'hhi'"
for layer, low, high in db.execute(ranges):
    print(f"{layer} HHI: {low:.1f} to {high:.1f}")
