-- Hidden brokers that serve two ledgers, among the 10,000 most active addresses of each. Name the
-- ledgers first, then read this file:
--
--   CREATE VIEW study AS SELECT 'link' AS ledger UNION ALL SELECT 'uni';
--   SELECT * FROM shared_brokers;
--   SELECT * FROM broker_overlap;
--
-- Each query trains again. To keep the lists: CREATE TABLE kept AS SELECT * FROM study_brokers.

CREATE VIEW IF NOT EXISTS study_brokers AS
SELECT study.ledger, address, ensemble_score, counterparties,
       row_number() OVER (PARTITION BY study.ledger ORDER BY counterparties DESC, address) AS busiest
FROM study CROSS JOIN hidden_brokers(study.ledger) WHERE top_n = 10000;

CREATE VIEW IF NOT EXISTS shared_brokers AS
WITH brokers AS MATERIALIZED (SELECT * FROM study_brokers)
SELECT address, a.ledger, a.ensemble_score, a.counterparties, b.ledger AS other_ledger,
       b.ensemble_score AS other_score, b.counterparties AS other_counterparties
FROM brokers AS a JOIN brokers AS b USING (address) WHERE a.ledger < b.ledger
ORDER BY a.counterparties + b.counterparties DESC, address;

-- One row each way round. `top10_shared` is of the first ledger's ten with most counterparties.
CREATE VIEW IF NOT EXISTS broker_overlap AS
WITH brokers AS MATERIALIZED (SELECT * FROM study_brokers),
counts AS (
    SELECT one.ledger, other.ledger AS other_ledger, count(a.address) AS brokers,
           (SELECT count(*) FROM brokers WHERE ledger = other.ledger) AS other_brokers,
           count(b.address) AS shared, count(b.address) FILTER (WHERE a.busiest <= 10) AS top10_shared
    FROM study AS one JOIN study AS other ON one.ledger <> other.ledger
    LEFT JOIN brokers AS a ON a.ledger = one.ledger
    LEFT JOIN brokers AS b ON b.ledger = other.ledger AND b.address = a.address
    GROUP BY 1, 2)
SELECT *, 1.0 * shared / (brokers + other_brokers - shared) AS jaccard FROM counts;
