-- Are hidden brokers named services more often than other addresses that are as busy? A person looks
-- each address up, and this tests the verdicts. Name one ledger first, then read this file:
--
--   CREATE VIEW study AS SELECT 'uni' AS ledger;
--   SELECT * FROM blind_list;       -- look these up first, without reading broker_key
--   SELECT * FROM other_brokers;    -- then these
--   INSERT OR REPLACE INTO verdicts VALUES ('0x...', '1inch router'), ('0x...', 'unknown');
--   SELECT * FROM broker_test;
--
-- The lists are drawn once and stored, so they stay put while the ledger grows. To draw them again,
-- or for another ledger, drop broker_embeddings and broker_key and read this file once more.

-- Trained once, for both functions below.
CREATE TABLE IF NOT EXISTS broker_embeddings AS
SELECT address, embedding, run_seed FROM node_embeddings((SELECT ledger FROM study))
WHERE top_n = 10000 AND seeds = 10;

CREATE TABLE IF NOT EXISTS broker_key AS
SELECT position, address, counterparties, arm FROM matched_controls((SELECT ledger FROM study))
WHERE top_n = 10000 AND embeddings = 'broker_embeddings'
UNION ALL
SELECT NULL, address, counterparties, 'broker' FROM hidden_brokers((SELECT ledger FROM study))
WHERE top_n = 10000 AND embeddings = 'broker_embeddings';

CREATE TABLE IF NOT EXISTS verdicts(address TEXT PRIMARY KEY COLLATE NOCASE, identity TEXT NOT NULL);

CREATE VIEW IF NOT EXISTS blind_list AS
SELECT position, address, counterparties FROM broker_key WHERE position IS NOT NULL ORDER BY position;

CREATE VIEW IF NOT EXISTS other_brokers AS
SELECT address, counterparties FROM broker_key WHERE address NOT IN (SELECT address FROM blind_list);

-- An identity is a name unless it is blank or begins with one of these words.
CREATE VIEW IF NOT EXISTS verdict_rates AS
WITH vague(word) AS (VALUES ('unlabelled'), ('unlabeled'), ('unknown'), ('suspected'), ('mev'),
                            ('fake_phishing'), ('compromised'), ('nan')),
judged AS (
    SELECT arm, trim(identity) <> '' AND NOT EXISTS (
               SELECT 1 FROM vague WHERE instr(lower(trim(identity)), word) = 1) AS named
    FROM broker_key AS k LEFT JOIN verdicts AS v ON lower(trim(v.address)) = lower(k.address))
SELECT arm, count(*) AS size, count(*) - count(named) AS waiting, sum(named) AS named,
       iif(count(named) = count(*), avg(named), NULL) AS rate,
       iif(count(named) = count(*), clopper_pearson(sum(named), count(*)), NULL) AS interval
FROM judged GROUP BY arm;

-- `p` is Fisher's, one-sided: all brokers against the matched controls. `anchors_agree` says whether
-- brokers judged blind came within 0.15 of the rate of all. Figures wait for every verdict.
CREATE VIEW IF NOT EXISTS broker_test AS
WITH rates AS MATERIALIZED (SELECT * FROM verdict_rates)
SELECT b.rate AS broker_rate, m.rate AS matched_rate, u.rate AS unmatched_rate,
       iif(b.waiting + m.waiting, NULL,
           fisher_exact(b.named, b.size - b.named, m.named, m.size - m.named, 'greater')) AS p,
       iif(b.waiting + m.waiting, NULL,
           1.0 * b.named * (m.size - m.named) / ((b.size - b.named) * m.named)) AS odds_ratio,
       iif(m.waiting + u.waiting, NULL,
           fisher_exact(m.named, m.size - m.named, u.named, u.size - u.named)) AS matching_p,
       round(abs(a.rate - b.rate), 9) <= 0.15 AS anchors_agree,
       (SELECT sum(waiting) FROM rates WHERE arm <> 'anchor') AS waiting
FROM rates AS b JOIN rates AS m ON m.arm = 'matched'
LEFT JOIN rates AS u ON u.arm = 'unmatched' LEFT JOIN rates AS a ON a.arm = 'anchor'
WHERE b.arm = 'broker';
