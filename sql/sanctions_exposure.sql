-- Who holds tokens that passed through a sanctioned address.
--
-- Needs a table `sanctioned` with an `address` column. In the shell, from a list with one address
-- on each line:
--
--   CREATE VIEW study AS SELECT 'uni' AS ledger;
--   CREATE TABLE sanctioned(address TEXT);
--   .import sanctioned_addresses_ETH.txt sanctioned
--   .read sql/sanctions_exposure.sql
--   SELECT * FROM sanctions_exposure;
--
-- `direct` is what an address received straight from the list, whether or not it still has it.
-- `haircut` and `fifo` are what it holds now under each rule. Where they differ, the tokens were
-- mixed with others on the way, and neither rule is the truth.

CREATE VIEW IF NOT EXISTS sanctions_exposure AS
WITH listed AS MATERIALIZED (SELECT DISTINCT normalize_address(address) AS address FROM sanctioned),
sent AS MATERIALIZED (
    SELECT e.* FROM listed
    CROSS JOIN ledger_edges((SELECT ledger FROM study)) AS e ON from_address = address),
present AS (
    SELECT 1 FROM sent
    UNION ALL
    SELECT 1 FROM listed
    CROSS JOIN ledger_edges((SELECT ledger FROM study)) ON to_address = address),
start(addresses) AS MATERIALIZED (SELECT 'sanctioned' FROM present LIMIT 1), -- or nothing to trace
parts(address, direct, haircut, fifo, note) AS (
    SELECT to_address, amount, 0, 0, NULL FROM sent WHERE to_address <> from_address AND amount > 0
    UNION ALL
    SELECT address, 0, amount, 0, note
    FROM start CROSS JOIN trace_funds((SELECT ledger FROM study), addresses, 'haircut')
    WHERE unknown = 'skip'
    UNION ALL
    SELECT address, 0, 0, amount, note
    FROM start CROSS JOIN trace_funds((SELECT ledger FROM study), addresses, 'fifo')
    WHERE unknown = 'skip')
SELECT address, name, address IN listed AS is_listed,
       total(direct) AS direct, total(haircut) AS haircut, total(fifo) AS fifo, max(note) AS note
FROM parts LEFT JOIN ledger_labels((SELECT ledger FROM study)) USING (address)
GROUP BY address
ORDER BY haircut DESC, direct DESC, address;
