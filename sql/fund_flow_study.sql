-- The fund-flow paper's study: from the miners, through a sample of wallets, to named terminals.
--
-- Needs a table or view `miners` with an `address` column; a `weight` column, such as revenue,
-- weights the start. Leaves temporary tables, so read it again to refresh them. Name the ledger
-- first:
--
--   CREATE VIEW study AS SELECT 'uni' AS ledger;
--   SELECT * FROM study_sample_summary;
--   SELECT * FROM study_terminals;
--   SELECT * FROM study_order_check;
--   SELECT * FROM study_ks;

DROP TABLE IF EXISTS temp.study_sample;
CREATE TEMP TABLE study_sample AS
SELECT * FROM sample_wallets((SELECT ledger FROM study), 'miners', 76855)
WHERE unknown = 'skip';

DROP TABLE IF EXISTS temp.study_sample_summary;
CREATE TEMP TABLE study_sample_summary AS
SELECT sum(depth = 0) AS miners, count(*) AS wallets, max(depth) AS longest_path, paths,
       one_hop_share, note
FROM study_sample;

-- Candidate terminals hold more than 1% in the long run. A censored one pays on, but only to
-- wallets outside the sample.
DROP TABLE IF EXISTS temp.study_terminals;
CREATE TEMP TABLE study_terminals AS
SELECT s.address, name, probability, unit_score, archetype, censored,
       s.address IN (SELECT address FROM study_sample WHERE depth = 0) AS is_miner
FROM steady_state((SELECT ledger FROM study), 'miners') AS s
LEFT JOIN ledger_labels((SELECT ledger FROM study)) USING (address)
WHERE within = 'study_sample' AND unknown = 'skip' AND probability > 0.01;

DROP TABLE IF EXISTS temp.study_order_check;
CREATE TEMP TABLE study_order_check AS
SELECT * FROM markov_check((SELECT ledger FROM study), 'miners')
WHERE within = 'study_sample' AND unknown = 'skip';

-- Miners against other wallets with as many transfers. The scores come from the whole ledger and
-- an equal start, since starting at the miners would raise their scores by construction.
DROP TABLE IF EXISTS temp.study_wallets;
CREATE TEMP TABLE study_wallets AS
WITH edges AS MATERIALIZED (
    SELECT from_address, to_address, transfers FROM ledger_edges((SELECT ledger FROM study))),
ends(address, transfers) AS (
    SELECT from_address, transfers FROM edges UNION ALL SELECT to_address, transfers FROM edges),
activity AS (SELECT address, sum(transfers) AS transfers FROM ends GROUP BY address)
SELECT s.address, transfers, probability, visits,
       s.address IN (SELECT address FROM study_sample WHERE depth = 0) AS is_miner
FROM activity
CROSS JOIN steady_state((SELECT ledger FROM study)) AS s ON s.address = activity.address;

DROP TABLE IF EXISTS temp.study_pool;
CREATE TEMP TABLE study_pool(transfers, address, PRIMARY KEY (transfers, address)) WITHOUT ROWID;
INSERT INTO study_pool SELECT transfers, address FROM study_wallets WHERE NOT is_miner;

-- Each miner in turn takes the unused wallet with the nearest count.
DROP TABLE IF EXISTS temp.study_matches;
CREATE TEMP TABLE study_matches(miner, transfers, control, control_transfers);
CREATE TEMP TRIGGER study_match AFTER INSERT ON study_matches BEGIN
    UPDATE study_matches SET (control, control_transfers) = (
        SELECT address, transfers FROM (
            SELECT * FROM (SELECT * FROM study_pool WHERE transfers >= new.transfers
                           ORDER BY transfers, address LIMIT 1)
            UNION ALL
            SELECT * FROM (SELECT * FROM study_pool WHERE transfers < new.transfers
                           ORDER BY transfers DESC, address DESC LIMIT 1))
        ORDER BY abs(transfers - new.transfers), transfers LIMIT 1)
    WHERE rowid = new.rowid;
    DELETE FROM study_pool WHERE (transfers, address) =
        (SELECT control_transfers, control FROM study_matches WHERE rowid = new.rowid);
END;
INSERT INTO study_matches(miner, transfers)
SELECT address, transfers FROM study_wallets WHERE is_miner ORDER BY transfers DESC, address;

-- A miner that sends is usually transient, with a probability of 0, so visits are compared too.
DROP TABLE IF EXISTS temp.study_ks;
CREATE TEMP TABLE study_ks AS
WITH matched AS (
    SELECT * FROM study_wallets
    WHERE address IN (SELECT miner FROM study_matches WHERE control IS NOT NULL
                      UNION ALL SELECT control FROM study_matches)),
tests(score, test) AS (
    SELECT 'probability', ks_test(is_miner, probability) FROM matched
    UNION ALL SELECT 'visits', ks_test(is_miner, visits) FROM matched)
SELECT score, test ->> 'd' AS d, test ->> 'p' AS p, test ->> '$.n[1]' AS miners,
       test ->> '$.n[0]' AS controls
FROM tests;
