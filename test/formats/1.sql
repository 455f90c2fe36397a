-- Made 1.db.gz, which must never be made again: every later release has to open it as it is.
--     sqlite3 -bail 1.db '.load ./libchainconc' '.read test/formats/1.sql' && gzip -9n 1.db
PRAGMA page_size = 4096;
CREATE VIRTUAL TABLE t USING ledger(decimals=6, token='0x00000000000000000000000000000000000000aa', total_supply=5000);

-- Mints to 33,000 holders, the last with hashes: enough for filters of rows and of addresses.
SELECT import_transfers('t', CAST(
    'from_address,to_address,value,block_timestamp,block_number,log_index,transaction_hash' || char(10) ||
    group_concat(format('0x%040x,0x%040x,%d,%d,%d,%d,%s', 0, value, 1000 + value % 7, 1775000000 + 12 * (value / 4),
                        100 + value / 4, value % 4, iif(value > 32768, format('0x%064x', value), '')), char(10))
    AS BLOB), 'units=base', 'part_of=mints')
FROM generate_series(1, 33000);

-- Odd keys, the widest value, missing numbers, a sum of transfers and a rounded amount.
INSERT INTO t(from_address, to_address, value, amount, unix_time, block_number, transaction_hash, transfer_count) VALUES
    ('bank', 'Zoë', '115792089237316195423570985008687907853269984665640564039457584007913129639935', NULL,
     1775130000, 9000, 'GENESIS', 1),
    ('Zoë', 'twenty bytes of name', '5', NULL, 1775130001, NULL, NULL, 3),
    ('bank', format('%.250c', 'x'), NULL, 0.25, NULL, 9001, NULL, 1);
DELETE FROM t WHERE rowid IN (3, 5000);
UPDATE t SET to_address = 'moved' WHERE rowid = 4;

SELECT import_balances('t', CAST('address,balance
alice,1500000
bob,500000' AS BLOB), 'units=base', 'as_of=2026-01-01');
SELECT import_balances('t', CAST('address,balance
alice,7' AS BLOB), 'units=base');
SELECT import_labels('t', CAST('address,name,entity,kind
bank,The bank,Bank,mint
alice,Alice,,exchange' AS BLOB));

INSERT INTO t(from_address, to_address, value, unix_time, block_number, log_index, transaction_hash)
VALUES ('bank', 'carol', 11, 1775140000, 9002, 2, format('0x%064x', 1)), ('carol', 'bank', 1, NULL, NULL, NULL, NULL);
VACUUM;
