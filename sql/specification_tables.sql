-- The measurement tables of the specification paper. Name the ledger first, then read this file:
--
--   CREATE VIEW study AS SELECT 'uni' AS ledger;
--   SELECT * FROM weekly_dynamics;   -- and weekly_summary, weekly_trend, airdrop_case
--   SELECT * FROM hhi_benchmarks;
--   INSERT INTO governance VALUES ('uni', 40000000, 2500000);
--   SELECT * FROM three_layers;
--
-- With several rows in `study`, the tokens stand side by side.
--
-- weekly_trend is a temporary view, because SQLite 3.40 keeps JSON functions out of a schema
-- that it does not trust. Read this file again in each connection that needs it.

CREATE TABLE IF NOT EXISTS governance(ledger TEXT PRIMARY KEY, quorum, proposal_threshold);

CREATE VIEW IF NOT EXISTS weekly_dynamics AS
SELECT study.ledger, window_number, window_start, partial, txns, nodes, edges, volume, gini_out,
       gini_in, top1_out, top1_in, hhi_out, hhi_in, elite_share, recipients, single_receipt_share,
       is_outlier, top_k_retention, clean_retention, betweenness_zero_frac, gini_betweenness
FROM study CROSS JOIN concentration_series(study.ledger, 'flow');

-- The weeks that a flow figure counts: those with volume, but for a partial last one.
CREATE VIEW IF NOT EXISTS counted_weeks AS
SELECT * FROM (SELECT *, count(*) OVER (PARTITION BY ledger) AS weeks
               FROM weekly_dynamics WHERE gini_out IS NOT NULL)
WHERE NOT partial OR weeks = 1;

-- Means include outlier weeks, except where the name says otherwise.
CREATE VIEW IF NOT EXISTS weekly_summary AS
SELECT ledger, count(*) AS weeks, sum(txns) AS txns, quantile(nodes, 0.5) AS median_nodes,
       sum(is_outlier) AS outliers,
       avg(gini_out) AS gini_out, min(gini_out) AS gini_out_min, max(gini_out) AS gini_out_max,
       avg(gini_in) AS gini_in, avg(top1_out) AS top1_out,
       avg(hhi_out) AS hhi_out, min(hhi_out) AS hhi_out_min, max(hhi_out) AS hhi_out_max,
       avg(hhi_out) FILTER (WHERE NOT is_outlier) AS hhi_out_without_outliers,
       avg(hhi_in) AS hhi_in, avg(elite_share) AS elite_share,
       avg(gini_betweenness) AS gini_betweenness,
       avg(top_k_retention) AS retention, avg(clean_retention) AS clean_retention,
       count(clean_retention) AS clean_pairs
FROM counted_weeks GROUP BY ledger;

-- The change per week, by least squares. The test takes the weeks to be independent.
CREATE TEMP VIEW IF NOT EXISTS weekly_trend AS
WITH fits AS (
  SELECT ledger, json_object('gini_out', json(ols(gini_out, window_number)),
                             'top1_out', json(ols(top1_out, window_number)),
                             'hhi_out', json(ols(hhi_out, window_number)),
                             'elite_share', json(ols(elite_share, window_number))) AS fit
  FROM counted_weeks GROUP BY ledger),
statistics(name) AS (VALUES ('gini_out'), ('top1_out'), ('hhi_out'), ('elite_share'))
SELECT ledger, name AS statistic, fit -> name ->> '$.coefficients[1]' AS slope,
       fit -> name ->> '$.standard_errors[1]' AS standard_error, fit -> name ->> '$.p[1]' AS p
FROM fits CROSS JOIN statistics;

-- An airdrop shows as many times the usual transfers, to recipients that are paid just once.
CREATE VIEW IF NOT EXISTS airdrop_case AS
SELECT ledger, window_number, window_start, is_outlier, txns,
       txns / quantile(txns, 0.5) OVER (PARTITION BY ledger) AS times_median,
       recipients, single_receipt_share, gini_in, hhi_in, hhi_out
FROM weekly_dynamics WHERE txns > 0 ORDER BY ledger, window_number;

-- Who holds, who routes and who can decide. `nakamoto` is the fewest that reach half of the
-- tokens, half of a week's outflow, or the quorum.
CREATE VIEW IF NOT EXISTS three_layers AS
SELECT study.ledger, iif(g.layer = 'balance', 'ownership', 'routing') AS layer,
       iif(g.layer = 'balance', 'all holders', 'weekly senders') AS cohort,
       participants, gini, hhi, nakamoto, NULL AS eligible, NULL AS eligible_share, note
FROM study CROSS JOIN spec_grid(study.ledger) g WHERE is_main
UNION ALL
SELECT g.ledger, 'rule', cohort, holders, NULL, NULL, nakamoto, eligible, eligible_share, note
FROM governance g CROSS JOIN rule_layer(g.ledger, g.quorum, g.proposal_threshold)
WHERE g.ledger IN (SELECT ledger FROM study);

-- The reference points of the paper's figure 5. It gives the Canadian and Swedish ones as orders
-- of magnitude, and the US one as the low end of 935 to 1,060.
CREATE VIEW IF NOT EXISTS industry_hhi(market, hhi) AS VALUES
  ('US commercial banking', 935), ('Canadian banking', 2250), ('Swedish banking', 2400),
  ('London gold clearing', 3500), ('Visa and Mastercard', 5150);

CREATE VIEW IF NOT EXISTS hhi_benchmarks AS
SELECT market, hhi, hhi_band(hhi, 2023) AS band, hhi_band(hhi, 2010) AS band_2010, note
FROM (SELECT market, hhi, NULL AS note FROM industry_hhi
      UNION ALL
      SELECT study.ledger || ', ' || iif(g.layer = 'balance', 'balances', 'weekly outflow')
                 || ' by ' || g.unit, hhi, note
      FROM study CROSS JOIN spec_grid(study.ledger) g
      WHERE (g.population, g.excluding) = ('all', 'none')
         OR (g.excluding, g.period, g.direction) = ('burn', 'week', 'out'))
ORDER BY hhi NULLS LAST, market;
