-- The tables and distributions of the DANET paper. Name the ledger first, then read this file:
--
--   CREATE VIEW study AS SELECT 'eth' AS ledger;
--   SELECT * FROM danet_activity;   -- tables 2 to 5 and 7
--   SELECT * FROM danet_balances;   -- table 6, and the same for peak balances
--   SELECT * FROM danet_degrees;
--   SELECT * FROM danet_monthly_gini;
--   SELECT * FROM danet_lorenz;
--
-- danet_degrees is a temporary view, because SQLite 3.40 keeps JSON functions out of a schema
-- that it does not trust. Read this file again in each connection that needs it.

CREATE VIEW IF NOT EXISTS danet_quantities(paper_table, quantity) AS VALUES
  ('2', 'transfers'), ('3', 'transfers_out'), ('2B', 'transfers_in'), ('4', 'amount_out'),
  ('5', 'amount_in'), ('7', 'transfer_amount');

CREATE VIEW IF NOT EXISTS danet_activity AS
SELECT study.ledger, paper_table, q.quantity, low, high, count, share, cumulative_share
FROM study CROSS JOIN danet_quantities q CROSS JOIN ledger_distribution(study.ledger, q.quantity);

-- Apart from the others, because a partial history without a snapshot has no balances.
CREATE VIEW IF NOT EXISTS danet_balances AS
SELECT study.ledger, d.quantity, low, high, count, share, cumulative_share
FROM study CROSS JOIN ledger_distribution(study.ledger) d
WHERE d.quantity IN ('balance', 'peak_balance');

CREATE VIEW IF NOT EXISTS danet_addresses AS
SELECT study.ledger, counterparties_in AS in_degree, counterparties_out AS out_degree, balance
FROM study CROSS JOIN address_activity(study.ledger);

-- Each degree's power law, and how balances go with it, over the addresses in transfers.
CREATE TEMP VIEW IF NOT EXISTS danet_degrees AS
SELECT ledger, direction, gini, fit ->> 'alpha' AS alpha, fit ->> 'x_min' AS x_min,
       fit ->> 'd' AS ks_distance, spearman, pearson
FROM (SELECT ledger, 'in' AS direction, gini(in_degree) AS gini, power_law(in_degree) AS fit,
             spearman(in_degree, balance) AS spearman, pearson(in_degree, balance) AS pearson
      FROM danet_addresses GROUP BY ledger
      UNION ALL
      SELECT ledger, 'out', gini(out_degree), power_law(out_degree),
             spearman(out_degree, balance), pearson(out_degree, balance)
      FROM danet_addresses GROUP BY ledger)
ORDER BY ledger, direction;

-- Degrees within each month, zeros included, and positive balances at its end.
CREATE VIEW IF NOT EXISTS danet_monthly_gini AS
WITH degrees AS MATERIALIZED (
  SELECT study.ledger, window_start, nodes, gini_in, gini_out
  FROM study CROSS JOIN degree_series(study.ledger, 'month')),
holders AS MATERIALIZED (
  SELECT study.ledger, window_start, gini, note
  FROM study CROSS JOIN concentration_series(study.ledger) s WHERE s.period = 'month')
SELECT ledger, window_start, nodes, gini_in, gini_out, gini AS gini_balance, note
FROM degrees JOIN holders USING (ledger, window_start) ORDER BY ledger, window_start;

CREATE VIEW IF NOT EXISTS danet_lorenz AS
SELECT group_key AS ledger, l.value_column AS quantity, population_share, value_share
FROM lorenz('danet_addresses') l
WHERE l.value_column IN ('in_degree', 'out_degree', 'balance') AND l.group_column = 'ledger';
