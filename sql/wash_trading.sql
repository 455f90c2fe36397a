-- A screen for wash trading: groups that pass tokens round among themselves, with the volume that
-- this adds. Name the ledger first, then read this file:
--
--   CREATE VIEW study AS SELECT 'uni' AS ledger;
--   SELECT * FROM wash_screen;
--
-- `turnover` is the volume inside the group over what came in from outside: a stake that goes
-- round ten times among three wallets gives 30. It is NULL if nothing is known to have come in.
-- An exchange's hot and cold wallets look the same, so read `names` before concluding anything.

CREATE VIEW IF NOT EXISTS wash_screen AS
WITH members AS MATERIALIZED (
    SELECT * FROM recirculating_clusters((SELECT ledger FROM study)) WHERE flagged),
receipts AS (
    SELECT m.cluster, e.transfers, e.amount,
           (m.cluster, e.from_address) IN (SELECT cluster, address FROM members) AS inside
    FROM members AS m
    CROSS JOIN ledger_edges((SELECT ledger FROM study)) AS e ON e.to_address = m.address
    WHERE e.from_address <> e.to_address),
volumes AS (
    SELECT cluster, sum(transfers) FILTER (WHERE inside) AS transfers,
           total(amount) FILTER (WHERE inside) AS volume,
           total(amount) FILTER (WHERE NOT inside) AS funding
    FROM receipts GROUP BY cluster),
groups AS (
    SELECT cluster, size, closure, lift, group_concat(address, ' ') AS addresses,
           group_concat(name, ', ') AS names
    FROM members LEFT JOIN ledger_labels((SELECT ledger FROM study)) USING (address)
    GROUP BY cluster)
SELECT cluster, size, closure, lift, transfers, volume, volume / funding AS turnover,
       names, addresses
FROM groups JOIN volumes USING (cluster)
WHERE transfers >= 3 * size -- three laps; one payment and its refund are no pattern
ORDER BY volume DESC;
