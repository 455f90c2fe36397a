-- The ledgers that shadow.c damages. Each script, between the rules, makes a database of its own.

-- Like an export: hexadecimal keys, a snapshot, labels and a tail.
CREATE VIRTUAL TABLE sample USING ledger(decimals=18, total_supply=10000000);
SELECT import_transfers('sample', 'data/sample/transfers.csv');
DELETE FROM sample WHERE rowid > 600;
SELECT import_balances('sample', 'data/sample/balances.csv');
SELECT import_labels('sample', 'data/sample/labels.csv');
DELETE FROM address_labels WHERE rowid % 4;
INSERT INTO sample SELECT * FROM sample WHERE rowid < 4;
----
-- A whole history with odd keys, wide values, missing numbers, dated snapshots and pending edits.
CREATE VIRTUAL TABLE sample USING ledger(decimals=18);
INSERT INTO address_labels(address, kind, entity)
VALUES ('bank', 'mint', NULL), ('w1', 'exchange', 'E'), ('w2', 'exchange', 'E'), ('w3', 'dex', NULL),
       ('w4', 'defi', NULL), ('w5', 'bridge', NULL), ('w6', 'issuer', NULL);
WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 399)
INSERT INTO sample(from_address, to_address, value, unix_time, block_number, log_index, transaction_hash)
SELECT iif(i < 60, 'bank', 'w' || (i * i % 59)), 'w' || (i % 60), format('%d%0*d', i + 1, iif(i < 60, 32, 20), 0),
       1775000000 + 20000 * i, 1000 + i / 2, nullif(i % 5, 4), iif(i % 7, 'tx-' || i, NULL) FROM n;
SELECT import_balances('sample', CAST('address,balance' || char(10) || group_concat(address || ',' || value, char(10)) AS BLOB),
                       'as_of=block 1199', 'units=base') FROM ledger_balances('sample');
SELECT import_transfers('sample', CAST('from,to,value,block_timestamp,block_number
w1,w2,5,2026-07-10,1300
w2,w3,5,2026-07-11,1301' AS BLOB), 'units=base');
BEGIN;
INSERT INTO sample SELECT * FROM sample WHERE rowid = 401;
UPDATE sample SET to_address = 'moved' WHERE rowid IN (100, 403);
DELETE FROM sample WHERE rowid = 200;
----
-- Large enough for filters, and for a dictionary of several pages.
CREATE VIRTUAL TABLE sample USING ledger(decimals=0);
WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 33999)
INSERT INTO sample(from_address, to_address, value, unix_time, block_number)
SELECT format('0x%040x', 0), format('0x%040x', i + 1), i % 9, 1775000000 + 200 * i, i FROM n;
DELETE FROM sample WHERE rowid IN (77, 9000);
