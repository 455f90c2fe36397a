-- The fund-flow paper's revenue table and its regression by decile. Name the ledger first, then
-- read this file:
--
--   CREATE VIEW study AS SELECT 'eth' AS ledger;
--   SELECT * FROM revenue_table;
--   SELECT * FROM decile_regression;   -- after filling the two tables below
--
-- Revenue is what a wallet is paid by the zero address or by one of the label kind mint. Import
-- block rewards that have no sender with 'from_constant=0x0000000000000000000000000000000000000000'.
--
-- decile_regression is a temporary view, because SQLite 3.40 keeps JSON functions out of a schema
-- that it does not trust. Read this file again in each connection that needs it.

-- A ledger knows neither prices nor the size of a block. `reward` is in tokens.
CREATE TABLE IF NOT EXISTS mined_blocks(block_timestamp TEXT, miner TEXT, transactions INTEGER,
                                        reward REAL);
CREATE TABLE IF NOT EXISTS daily_prices(day TEXT PRIMARY KEY, usd REAL);

CREATE VIEW IF NOT EXISTS wallet_revenue AS
SELECT study.ledger, e.to_address AS wallet, sum(e.amount) AS revenue
FROM study CROSS JOIN ledger_edges(study.ledger) e
WHERE e.from_address = '0x0000000000000000000000000000000000000000'
   OR (study.ledger, e.from_address) IN (
        SELECT s.ledger, l.address FROM study s CROSS JOIN ledger_labels(s.ledger) l
        WHERE l.kind = 'mint')
GROUP BY 1, 2;

-- The top tenth is rounded up.
CREATE VIEW IF NOT EXISTS revenue_table AS
SELECT ledger, count(*) AS wallets, quantile(revenue, 0.5) AS median, avg(revenue) AS mean,
       max(revenue) AS maximum, total(revenue) FILTER (WHERE rank <= 3) AS top3,
       total(revenue) FILTER (WHERE rank > 3) AS rest,
       avg(revenue) FILTER (WHERE rank <= tenth)
           / avg(revenue) FILTER (WHERE rank > tenth) AS top_tenth_ratio
FROM (SELECT ledger, revenue, row_number() OVER (PARTITION BY ledger ORDER BY revenue DESC) AS rank,
             (count(*) OVER (PARTITION BY ledger) + 9) / 10 AS tenth
      FROM wallet_revenue)
GROUP BY ledger;

-- Deciles are of wallets by all that they earned; 10 is the top.
CREATE VIEW IF NOT EXISTS miner_days AS
WITH days AS MATERIALIZED (
  SELECT normalize_address(miner) AS wallet, date(block_timestamp, 'auto') AS day,
         count(*) AS blocks, avg(transactions) AS transactions_per_block, sum(reward) AS reward
  FROM mined_blocks GROUP BY 1, 2),
deciles AS (
  SELECT wallet,
         10 * (row_number() OVER (ORDER BY sum(reward), wallet) - 1) / count(*) OVER () + 1 AS decile
  FROM days GROUP BY wallet)
SELECT wallet, decile, day, reward * usd AS usd_reward, blocks, transactions_per_block,
       sum(blocks) OVER (PARTITION BY day) AS network_blocks, usd
FROM days JOIN deciles USING (wallet) LEFT JOIN daily_prices USING (day);

-- One observation for each wallet and day that has a price. A reward is close to blocks times a
-- constant times the price, so a high R-squared is largely an identity. A regressor that is constant
-- within a decile has NULLs.
CREATE TEMP VIEW IF NOT EXISTS decile_regression AS
WITH fits AS MATERIALIZED (
  SELECT decile, ols(usd_reward, blocks, transactions_per_block, network_blocks, usd) AS fit,
         ols_clustered(wallet, usd_reward, blocks, transactions_per_block, network_blocks, usd)
             AS by_wallet
  FROM miner_days GROUP BY decile),
terms(place, term) AS (VALUES (0, 'intercept'), (1, 'blocks'), (2, 'transactions_per_block'),
                              (3, 'network_blocks'), (4, 'usd'))
SELECT decile, term, fit -> 'coefficients' ->> place AS coefficient,
       fit -> 'standard_errors' ->> place AS standard_error, fit -> 't' ->> place AS t,
       fit -> 'p' ->> place AS p, by_wallet -> 'standard_errors' ->> place AS clustered_error,
       by_wallet -> 'p' ->> place AS clustered_p, fit ->> 'r2' AS r2,
       fit ->> 'adjusted_r2' AS adjusted_r2, fit ->> 'n' AS n
FROM fits CROSS JOIN terms ORDER BY decile, place;
