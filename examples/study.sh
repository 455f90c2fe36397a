#!/bin/sh
# The range of a token's HHI, from the sqlite3 shell. Needs `make install`.
# Usage: study.sh DIRECTORY, which holds transfers.csv, balances.csv and labels.csv.
set -eu
cd "$1"
sqlite3 -bail <<'SQL'
.load libchainconc
CREATE VIRTUAL TABLE token USING ledger(decimals=18);
.output /dev/null
SELECT import_transfers('token', 'transfers.csv');
SELECT import_balances('token', 'balances.csv');
SELECT import_labels('token', 'labels.csv');
.output
SELECT format('%s HHI: %.1f to %.1f', layer, low, high)
FROM spec_range('token') WHERE statistic = 'hhi';
SQL
