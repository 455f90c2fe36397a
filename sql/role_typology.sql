-- Table 5 of the specification paper: the roles among the 10,000 most active addresses, and whether
-- wealth and infrastructure lie in one cluster. Name the ledger first, then read this file:
--
--   CREATE VIEW study AS SELECT 'uni' AS ledger;
--   SELECT * FROM role_typology;
--   SELECT * FROM role_separation;

CREATE VIEW IF NOT EXISTS role_typology AS
SELECT study.ledger, cluster, role, count(*) AS size, sum(is_core) AS cores,
       avg(is_core) AS core_rate,
       quantile(counterparties, 0.5) AS median_counterparties,
       quantile(balance, 0.5) AS median_balance,
       quantile(betweenness, 0.5) AS median_betweenness,
       quantile(in_degree + out_degree, 0.5) AS median_degree, note
FROM study CROSS JOIN structural_roles(study.ledger) WHERE top_n = 10000
GROUP BY study.ledger, cluster;

-- Cluster 1 has the highest core rate. Without labels or balances there is no verdict.
CREATE VIEW IF NOT EXISTS role_separation AS
WITH ranked AS (
    SELECT *, row_number() OVER (PARTITION BY ledger ORDER BY median_balance DESC, cluster) AS place
    FROM role_typology)
SELECT ledger, iif(median_balance > 0, cluster, NULL) AS richest_cluster, median_balance,
       CASE WHEN role IS NOT NULL AND median_balance > 0
            THEN iif(cluster = 1, 'fused', 'separated') END AS verdict,
       coalesce(note, iif(median_balance = 0, 'every cluster has a median balance of 0', NULL)) AS note
FROM ranked WHERE place = 1;
