-- The synthetic sample as a ledger called `sample`. Paths are from the project's root.
CREATE VIRTUAL TABLE sample USING ledger(decimals=18);
SELECT import_transfers('sample', 'data/sample/transfers.csv');
SELECT import_balances('sample', 'data/sample/balances.csv');
SELECT import_labels('sample', 'data/sample/labels.csv');
